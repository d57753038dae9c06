#include "plan/work.hpp"

#include <algorithm>

namespace bitfold {

void Work::add_frame(const Recipe& recipe, std::span<const Choice> choices) {
  add_array(recipe);
  arrays.back().range_fraction = recipe.range_fraction;
  const std::vector<std::uint32_t> header = frame_header_words(recipe.header);
  header_words.insert(header_words.end(), header.begin(), header.end());
  const std::uint32_t first_page = passes[has_wide_words(recipe.spec().type)].page_count;
  const Segmentation segments(recipe.spec());
  for (std::uint32_t number = 0; number < segments.size(); ++number) {
    const Segment segment = segments[number];
    SegmentJob& job = add_segment(segment, choices[number]);
    job.first_byte = segment.first_byte();
    job.array_first_page = first_page;
    job.position = number;
    job.directory_entries = segments.size() - 1;
    job.frame_header_words = static_cast<std::uint32_t>(header.size());
  }
}

void Work::add_piece(const Recipe& recipe, const Segment& segment, const Choice& choice) {
  add_array(recipe);
  add_segment(segment, choice);
}

bool Work::needs_ranges() const {
  return std::ranges::any_of(arrays, [](const ArrayJob& array) { return array.range_fraction > 0; });
}

void Work::add_array(const Recipe& recipe) {
  ArrayJob& array = arrays.emplace_back();
  array.precision = recipe.precision;
  array.ignored_word = recipe.ignored_word;
  array.value_count = recipe.spec().value_count();
  array.type = recipe.spec().type;
  array.first_word = static_cast<std::uint32_t>(header_words.size());
}

SegmentJob& Work::add_segment(const Segment& segment, const Choice& choice) {
  // A page is a block of a grid, which has fewer than 2^31.
  constexpr std::uint32_t kMaxPages = 1U << 30;
  Pass& pass = passes[has_wide_words(segment.type)];
  if (pass.page_count > kMaxPages)
    throw Error(Status::invalid_argument, "one call takes at most 32 TiB; stream more");
  SegmentJob& job = pass.segments.emplace_back();
  job.tiling = *Tiling::of(segment, choice.layout);
  job.first_page = job.array_first_page = pass.page_count;
  job.page_count = static_cast<std::uint32_t>(page_count(job.tiling.tile_count, segment.type));
  job.array = static_cast<std::uint32_t>(arrays.size() - 1);
  job.number = segment.number;
  static_cast<Coding&>(job) = {job.tiling.shape, job.tiling.strides, choice.program, segment.type};
  job.header = SegmentHeader::of(choice, segment.number);
  pass.page_count += job.page_count;
  return job;
}

}  // namespace bitfold

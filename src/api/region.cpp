#include "api/region.hpp"

#include <algorithm>
#include <numeric>

#include "api/frame_walker.hpp"
#include "cpu/coding.hpp"
#include "cpu/executor.hpp"
#include "cpu/memory.hpp"
#include "format/boxes.hpp"

namespace bitfold {
namespace {

/// The tiles must be in rising order.
std::vector<cpu::PageRun> pages_of(std::span<const std::uint32_t> tiles, const SegmentJob& job) {
  std::vector<cpu::PageRun> runs;
  for (const std::uint32_t tile : tiles) {
    const std::uint32_t page = tile / page_tiles(job.type);
    const std::uint32_t end = runs.empty() ? 0 : runs.back().first + runs.back().count;
    if (page < end) continue;
    if (runs.empty() || page > end || runs.back().count == cpu::kRunPages) runs.push_back({&job, page, 0});
    ++runs.back().count;
  }
  return runs;
}

/// Reads all that the runs need of a segment to the places that it has in the whole.
void read_runs(Input& frame, const SegmentRecord& record, std::span<const cpu::PageRun> runs,
               std::byte* segment) {
  const auto read = [&](std::uint64_t begin, std::uint64_t end) {
    if (begin > end || end > record.bytes ||
        !frame.read(record.offset + begin, {segment + begin, end - begin})) {
      throw_damaged("the index of segment " + std::to_string(record.segment.number) + " is wrong");
    }
  };
  const SegmentJob& job = *runs.front().job;
  read(0, job.index_entry(0));
  read(std::uint64_t{4} * job.prefix_words(), 4 * job.page_start(segment, 0));
  for (const cpu::PageRun& run : runs) {
    read(job.index_entry(run.first) - 4, job.index_entry(run.first + run.count));
    read(4 * job.page_start(segment, run.first), 4 * job.page_end(segment, run.first + run.count - 1));
  }
}

/// A segment of which the pages of some tiles are decoded. Its buffers have the size of the whole, but only
/// the parts that are touched take memory or time.
struct DecodedPart {
  cpu::Block values;
  cpu::Block validity;
};

class PartReader {
 public:
  PartReader(Input& frame, const StoredHeader& header, unsigned threads)
      : frame_(frame), recipe_(Recipe::of(header)), walker_(frame, header), threads_(threads) {}

  /// The numbers must rise from call to call.
  SegmentRecord find(std::uint32_t segment) { return walker_.skip_to(segment); }

  DecodedPart decode(const SegmentRecord& record, std::span<const std::uint32_t> tiles) {
    Work work;
    work.add_piece(recipe_, record.segment, record.choice);
    const SegmentJob& job = work.passes[has_wide_words(record.segment.type)].segments.front();
    const auto runs = pages_of(tiles, job);
    const auto allocate = 16 * tiles.size() < job.tiling.tile_count ? cpu::allocate_sparse : cpu::allocate;
    cpu::Block copy;
    const std::byte* coded = frame_.memory() != nullptr ? frame_.memory() + record.offset : nullptr;
    if (coded == nullptr || frame_.place().is_device()) {
      copy = allocate(record.bytes);
      coded = copy.get();
      if (frame_.size()) {
        read_runs(frame_, record, runs, copy.get());
      } else {
        walker_.read(record, copy.get());
      }
    }
    DecodedPart part{allocate(record.segment.byte_count()),
                     allocate(ValidityOutput(recipe_.spec()).bytes_for(record.segment))};
    Outcome outcome;
    cpu::decode(work, runs, {nullptr, {coded, record.bytes, part.values.get(), nullptr, part.validity.get()}},
                &outcome, threads_);
    check(outcome);
    return part;
  }

 private:
  Input& frame_;
  Recipe recipe_;
  FrameWalker walker_;
  unsigned threads_;
};

/// The positions of the indices, grouped by their segments.
std::map<std::uint32_t, std::vector<std::size_t>> by_segment(std::span<const std::uint64_t> indices,
                                                             const ArraySpec& spec) {
  const Segmentation segments(spec);
  const std::uint64_t value_count = spec.value_count();
  std::map<std::uint32_t, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] >= value_count) throw_index_outside(indices[i], i, value_count);
    groups[segments.number_of(indices[i])].push_back(i);
  }
  return groups;
}

}  // namespace

void throw_index_outside(std::uint64_t index, std::uint64_t position, std::uint64_t value_count) {
  throw Error(Status::invalid_argument, "index " + std::to_string(static_cast<std::int64_t>(index)) +
                                            ", at position " + std::to_string(position) +
                                            ", is outside the array's " + std::to_string(value_count) +
                                            " values");
}

void decompress_region(Input& frame, const StoredHeader& header, const Region& region, Output& values,
                       const Execution& execution) {
  const ArraySpec spec = region_spec(header.spec, region);
  ValidityOutput validity(spec);
  const std::size_t element_bytes = type_bytes(spec.type);
  const auto executor = cpu::make_executor(execution.threads, execution.stream);
  const Segmentation segments(header.spec);
  PartReader reader(frame, header, execution.threads);
  const auto [begin, end] = segments_of(header.spec, region);
  for (auto number = static_cast<std::uint32_t>(begin); number < end; ++number) {
    const std::optional<Region> box = overlap(region, segments[number]);
    if (!box) continue;
    const SegmentRecord record = reader.find(number);
    const DecodedPart part = reader.decode(record, touched_tiles(*box, record.segment, record.choice.layout));
    std::byte* decoded = part.values.get();
    std::size_t packed_bytes = 0;
    for_each_stretch(*box, record.segment.shape, [&](std::uint64_t first, std::uint64_t count) {
      std::memmove(decoded + packed_bytes, decoded + first * element_bytes, count * element_bytes);
      packed_bytes += count * element_bytes;
      validity.append({part.validity.get(), first}, count);
    });
    values.write({decoded, packed_bytes}, *executor);
  }
  validity.write(values, *executor);
}

void take_from_pages(Input& frame, const StoredHeader& header, std::span<const std::uint64_t> given,
                     std::span<std::byte> values, const Execution& execution) {
  const ArraySpec spec = taken_spec(header.spec, given.size());
  check_room(values, spec);
  std::vector<std::uint64_t> indices(given.size());
  Input(std::as_bytes(given), execution.stream).read(0, std::as_writable_bytes(std::span(indices)));
  std::vector<std::byte> taken(spec.decoded_bytes());
  const std::size_t element_bytes = type_bytes(spec.type);
  PartReader reader(frame, header, execution.threads);
  for (const auto& [number, positions] : by_segment(indices, header.spec)) {
    const SegmentRecord record = reader.find(number);
    const Tiling tiling = *tiling_of(record.segment, record.choice.layout);
    const auto value_at = [&](std::size_t i) {
      return static_cast<std::uint32_t>(indices[i] - record.segment.first_value);
    };
    std::vector<bool> is_touched(tiling.tile_count);
    for (const std::size_t i : positions) is_touched[tiling.tile_at(tiling.place_of(value_at(i)))] = true;
    std::vector<std::uint32_t> tiles;
    for (std::uint32_t tile = 0; tile < tiling.tile_count; ++tile) {
      if (is_touched[tile]) tiles.push_back(tile);
    }
    const DecodedPart part = reader.decode(record, tiles);
    for (const std::size_t i : positions) {
      std::memcpy(&taken[i * element_bytes], part.values.get() + value_at(i) * element_bytes, element_bytes);
      if (spec.nullable && is_valid({part.validity.get()}, value_at(i)))
        taken[spec.validity_offset() + i / 8] |= std::byte{1} << i % 8;
    }
  }
  Output(values).write(taken, *cpu::make_executor(1, execution.stream));
}

}  // namespace bitfold

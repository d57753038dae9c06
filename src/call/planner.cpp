#include "call/planner.hpp"

#include <algorithm>

#include "call/arguments.hpp"
#include "call/frame_choices.hpp"

namespace bitfold {
namespace {

void resolve_ranges(std::span<const ArrayView> arrays, std::vector<Recipe>& recipes, Executor& executor) {
  if (recipes.empty() || recipes.front().range_fraction == 0) return;
  std::vector<Scan> scans;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    scans.push_back(
        {arrays[i].data, arrays[i].spec.value_count(), recipes[i].ignored_word, arrays[i].spec.type});
  }
  const std::vector<Extremes> extremes = executor.extremes(scans);
  for (std::size_t i = 0; i < arrays.size(); ++i) recipes[i].resolve(extremes[i]);
}

}  // namespace

Planner::Planner(std::span<const ArrayView> arrays, const Options& options, Executor& executor)
    : executor_(executor) {
  for (const ArrayView& array : arrays) {
    about_item(recipes_.size(), arrays.size(), [&] {
      recipes_.push_back(Recipe::of(array.spec, options));
      check_array(array);
    });
  }
  resolve_ranges(arrays, recipes_, executor);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Segmentation parts(arrays[i].spec);
    for (std::uint32_t number = 0; number < parts.size(); ++number) {
      const Segment segment = parts[number];
      segments_.push_back({static_cast<const std::byte*>(arrays[i].data) + segment.first_byte(),
                           segment,
                           &recipes_[i],
                           {skip(arrays[i].validity, segment.first_value), {}}});
    }
  }
  verdicts_ = choose(segments_, executor);
}

Work Planner::plan() {
  settle_by_coding();
  return chosen_work(true);
}

std::vector<Outcome> Planner::compress(std::span<const CompressItem> items) {
  std::vector<Outcome> outcomes = executor_.compress(chosen_work(false), items);
  if (std::ranges::none_of(verdicts_, [](const Verdict& verdict) { return verdict.rival.has_value(); }))
    return outcomes;
  const bool are_whole =
      std::ranges::all_of(outcomes, [](const Outcome& outcome) { return outcome.status == Status::ok; });
  const bool has_changed = are_whole ? settle_by_frames(items, outcomes) : settle_by_coding();
  return has_changed ? executor_.compress(chosen_work(false), items) : outcomes;
}

std::vector<std::uint64_t> Planner::expected_bytes() const {
  std::vector<std::uint64_t> bytes(recipes_.size());
  for (std::size_t i = 0; i < segments_.size(); ++i)
    bytes[segments_[i].recipe - recipes_.data()] += verdicts_[i].expected_bytes;
  return bytes;
}

Work Planner::chosen_work(bool resolves_ranges) const {
  Work work;
  std::size_t next = 0;
  for (const Recipe& recipe : recipes_) {
    std::vector<Choice> choices;
    for (; next < segments_.size() && segments_[next].recipe == &recipe; ++next)
      choices.push_back(verdicts_[next].choice);
    work.add_frame(recipe, choices);
    if (!resolves_ranges) work.arrays.back().range_fraction = 0;
  }
  const auto masked_count = static_cast<std::size_t>(std::ranges::count_if(verdicts_, &Verdict::has_masks));
  for (Pass& pass : work.passes) pass.has_masks = 4 * masked_count >= verdicts_.size();
  return work;
}

bool Planner::settle_by_coding() {
  std::vector<SegmentData> segments;
  std::vector<Choice> choices;
  for (std::size_t i = 0; i < segments_.size(); ++i) {
    if (!verdicts_[i].rival) continue;
    segments.push_back(segments_[i]);
    choices.push_back(verdicts_[i].choice);
  }
  const std::vector<std::uint64_t> bytes = exact_bytes(segments, choices, executor_);
  bool has_changed = false;
  for (std::size_t next = 0; Verdict& verdict : verdicts_)
    has_changed |= verdict.rival && verdict.settle(bytes[next++]);
  return has_changed;
}

bool Planner::settle_by_frames(std::span<const CompressItem> items, std::span<const Outcome> outcomes) {
  std::vector<std::span<const std::byte>> frames;
  for (const CompressItem& item : items)
    frames.emplace_back(static_cast<const std::byte*>(item.frame), outcomes[frames.size()].frame_bytes);
  bool has_changed = false;
  for (std::size_t next = 0; const FrameChoices& frame : read_choices(frames, executor_)) {
    for (std::size_t i = 1; i < frame.edges.size(); ++i)
      has_changed |= verdicts_[next++].settle(frame.edges[i] - frame.edges[i - 1]);
  }
  return has_changed;
}

}  // namespace bitfold

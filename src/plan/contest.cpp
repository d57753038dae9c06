#include "plan/contest.hpp"

#include <algorithm>

#include "plan/fitting.hpp"
#include "plan/tuning.hpp"

namespace bitfold {
namespace {

/// All candidates get a short heat, and the best go on to a longer final. Together they code 1 to 3% of a
/// large segment.
constexpr std::size_t kFinalists = 3;

/// A column has few candidates, and on a GPU a round costs more than its samples do, so its heat is its
/// final.
bool is_column(const Segment& segment) { return segment.shape.size() <= 1; }

std::uint32_t heat_samples(const Segment& segment, const Race& /*race*/) {
  return is_column(segment) ? std::clamp(segment.value_count >> 15, 8U, 16U)
                            : std::clamp(segment.value_count >> 16, 4U, 12U);
}
std::uint32_t final_samples(const Segment& segment, const Race& /*race*/) {
  return is_column(segment) ? 0 : std::clamp(segment.value_count >> 14, 8U, 32U);
}

std::uint32_t fitting_samples(const Segment& segment, const Race& /*race*/) {
  return std::clamp(segment.value_count >> 13, 8U, 32U);
}

/// Samples of mostly constant data say little, but are quick, so it gets more of them.
std::uint32_t sparse_samples(const Segment& segment, const Race& race) {
  constexpr std::uint64_t kSparseTileBytes = 96;
  return race.front().bytes_per_tile() < kSparseTileBytes ? std::min(segment.value_count >> 11, 48U) : 0;
}

}  // namespace

std::vector<Race> run_contest(std::span<const SegmentData> segments, std::vector<Roster> rosters,
                              Executor& executor, Fit fit) {
  tune(segments, rosters, executor);
  std::vector<Race> races = races_of(segments, rosters);
  fit_weights(segments, races, executor, fit == Fit::rough ? heat_samples : fitting_samples);
  run_round(segments, races, executor, heat_samples);
  run_round(segments, races, executor, sparse_samples, kFinalists);
  run_round(segments, races, executor, final_samples, 1);
  return races;
}

}  // namespace bitfold

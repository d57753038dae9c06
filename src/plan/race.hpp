// Candidates for a segment, ranked by their coded size on the same samples.
#pragma once

#include "plan/chooser.hpp"

namespace bitfold {

struct Entrant {
  Choice choice;
  Tiling tiling;
  std::uint64_t cost = 0;
  std::uint32_t sample_count = 0;

  /// Padding takes as long to code as values do, and transposed tiles move memory badly. Both must pay.
  [[nodiscard]] std::uint64_t score() const {
    const std::uint64_t values = tiling.extent.volume();
    const std::uint64_t padded = std::uint64_t{tiling.tile_count} * kTileValues;
    const bool is_slow = tiling.transposed || 2 * padded > 3 * values;
    return is_slow && tiling.tile_count > 32 ? cost + cost / 8 : cost;
  }
  [[nodiscard]] std::uint64_t bytes_per_tile() const { return cost / sample_count; }
};

using Race = std::vector<Entrant>;

/// How many more tiles to sample for each entrant.
using Samples = std::uint32_t (*)(const Segment&, const Race&);

Race race_of(const Segment& segment, const std::vector<Choice>& choices);

/// Measures further samples for all segments at once, and keeps the `keep` best of each race, best first.
void run_round(std::span<const SegmentData> segments, std::vector<Race>& races, Executor& executor,
               Samples samples, std::size_t keep = SIZE_MAX);

}  // namespace bitfold

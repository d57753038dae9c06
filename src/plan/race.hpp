// Candidates for a segment, ranked by their coded size on the same samples.
#pragma once

#include "plan/candidates.hpp"
#include "plan/chooser.hpp"

namespace bitfold {

struct Entrant {
  Choice choice;
  Tiling tiling;
  unsigned handicap = 0;                   ///< What its slowness must pay, in percent.
  std::optional<unsigned> open_weights{};  ///< The place in its program of a `predict` that has none yet.
  std::uint64_t cost = 0;
  std::uint32_t masked_tiles = 0;
  std::uint32_t sample_count = 0;

  Entrant(const Choice& its_choice, const Tiling& its_tiling);
  [[nodiscard]] std::uint64_t score() const { return cost * (100 + handicap); }
  [[nodiscard]] std::uint64_t bytes_per_tile() const { return cost / sample_count; }
};

using Race = std::vector<Entrant>;

/// How many more tiles to sample for each entrant.
using Samples = std::uint32_t (*)(const Segment&, const Race&);

inline std::uint64_t raw_tile_bytes(const Segment& segment) { return kTileValues * type_bytes(segment.type); }

std::vector<Race> races_of(std::span<const SegmentData> segments, std::span<const Roster> rosters);
Sampling sampling_of(const SegmentData& data, const Tiling& tiling, std::uint32_t first_sample,
                     std::uint32_t sample_count);
/// Of a race that has been run.
Verdict verdict_for(const SegmentData& data, const Race& race);

/// Measures further samples for all segments at once, and keeps the `keep` best of each race, best first.
void run_round(std::span<const SegmentData> segments, std::vector<Race>& races, Executor& executor,
               Samples samples, std::size_t keep = SIZE_MAX);

}  // namespace bitfold

#include "plan/race.hpp"

#include <algorithm>

#include "format/stages.hpp"

namespace bitfold {

Entrant::Entrant(const Choice& its_choice, const Tiling& its_tiling)
    : choice(its_choice), tiling(its_tiling) {
  if (tiling.tile_count <= 32) return;
  // Padding takes as long to code as values do, and transposed tiles move memory badly.
  const std::uint64_t padded = std::uint64_t{tiling.tile_count} * kTileValues;
  for (const StageCode code : std::span(choice.program.stages, choice.program.size))
    handicap = std::max(handicap, find_stage(code.id())->handicap);
  if (tiling.transposed || 2 * padded > std::uint64_t{3} * tiling.extent.volume()) handicap += 12;
}

Race race_of(const Segment& segment, const std::vector<Choice>& choices) {
  Race race;
  for (const Choice& choice : choices) race.emplace_back(choice, *tiling_of(segment, choice.layout));
  return race;
}

void run_round(std::span<const SegmentData> segments, std::vector<Race>& races, Executor& executor,
               Samples samples, std::size_t keep) {
  std::vector<Trial> trials;
  std::vector<Entrant*> measured;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const SegmentData& data = segments[i];
    const bool is_one_tile = data.segment.value_count <= kTileValues;
    if (races[i].empty() || (races[i].front().sample_count > 0 && (races[i].size() == 1 || is_one_tile)))
      continue;
    const std::uint32_t count = samples(data.segment, races[i]);
    if (count == 0) continue;
    for (Entrant& entrant : races[i]) {
      trials.push_back({data.values, entrant.tiling, data.recipe->precision, entrant.choice.program,
                        data.intake, entrant.sample_count, entrant.tiling.tile_count == 1 ? 1 : count,
                        data.segment.type});
      measured.push_back(&entrant);
    }
  }
  const std::vector<std::uint32_t> costs =
      trials.empty() ? std::vector<std::uint32_t>() : executor.measure(trials);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    measured[i]->cost += costs[i];
    measured[i]->sample_count += trials[i].sample_count;
  }
  for (Race& race : races) {
    std::ranges::stable_sort(race, [](const Entrant& a, const Entrant& b) {
      return a.score() * b.sample_count < b.score() * a.sample_count;
    });
    if (race.size() > keep) race.erase(race.begin() + static_cast<std::ptrdiff_t>(keep), race.end());
  }
}

}  // namespace bitfold

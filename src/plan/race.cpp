#include "plan/race.hpp"

#include <algorithm>
#include <tuple>

#include "format/stages.hpp"

namespace bitfold {
namespace {

Race race_of(const SegmentData& data, const Roster& roster) {
  Race race;
  race.reserve(2 * roster.size());
  for (const Contender& contender : roster) {
    const auto open = std::ranges::find_if(contender.stages, &StageRequest::has_open_data);
    for (const Choice& choice : candidates(data.segment, data.recipe->request, contender)) {
      if (std::ranges::count(race, choice, &Entrant::choice) > 0) continue;
      Entrant& entrant = race.emplace_back(choice, *tiling_of(data.segment, choice.layout));
      if (open != contender.stages.end()) entrant.open_weights = open - contender.stages.begin();
    }
  }
  return race;
}

/// In all that `candidates` goes by.
bool have_same_layouts(const SegmentData& a, const SegmentData& b) {
  const auto traits = [](const SegmentData& data) {
    const PipelineRequest& request = data.recipe->request;
    return std::tuple(data.segment.is_nullable, request.layout, request.stages.has_value());
  };
  return a.segment.shape == b.segment.shape && traits(a) == traits(b);
}

/// Puts the `keep` best first, in order, and drops the others. Earlier entrants win ties.
void rank(Race& race, std::size_t keep) {
  const auto is_better = [](const Entrant& a, const Entrant& b) {
    return a.score() * b.sample_count < b.score() * a.sample_count;
  };
  const auto end = race.begin() + static_cast<std::ptrdiff_t>(std::min(keep, race.size()));
  for (auto place = race.begin(); place != end; ++place) {
    const auto best = std::min_element(place, race.end(), is_better);
    std::rotate(place, best, best + 1);
  }
  race.erase(end, race.end());
}

}  // namespace

Entrant::Entrant(const Choice& its_choice, const Tiling& its_tiling)
    : choice(its_choice), tiling(its_tiling) {
  if (tiling.tile_count <= 32) return;
  // Padding takes as long to code as values do, and transposed tiles move memory badly.
  const std::uint64_t padded = std::uint64_t{tiling.tile_count} * kTileValues;
  for (const StageCode code : std::span(choice.program.stages, choice.program.size))
    handicap = std::max(handicap, find_stage(code.id())->handicap);
  if (tiling.transposed || 2 * padded > std::uint64_t{3} * tiling.extent.volume()) handicap += 12;
}

Verdict verdict_for(const SegmentData& data, const Race& race) {
  if (race.empty())
    return {{TileLayout::flat(data.segment.shape.size()), {}}, max_segment_bytes(data.segment)};
  const Entrant& best = race.front();
  // The pipeline stays even where the sample would not shrink, since the rest might. Only the padding goes.
  const bool is_incompressible = best.bytes_per_tile() >= raw_tile_bytes(data.segment);
  return {{is_incompressible ? plain_layout(data.segment, data.recipe->request) : best.choice.layout,
           best.choice.program},
          best.bytes_per_tile() * data.segment.value_count / kTileValues,
          8 * best.masked_tiles >= best.sample_count};
}

Sampling sampling_of(const SegmentData& data, const Tiling& tiling, std::uint32_t first_sample,
                     std::uint32_t sample_count) {
  return {data.values,      tiling,       data.recipe->precision,
          data.intake,      first_sample, tiling.tile_count == 1 ? 1 : sample_count,
          data.segment.type};
}

std::vector<Race> races_of(std::span<const SegmentData> segments, std::span<const Roster> rosters) {
  std::vector<Race> races;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const bool is_like_last =
        i > 0 && have_same_layouts(segments[i], segments[i - 1]) && rosters[i] == rosters[i - 1];
    races.push_back(is_like_last ? races.back() : race_of(segments[i], rosters[i]));
  }
  return races;
}

void run_round(std::span<const SegmentData> segments, std::vector<Race>& races, Executor& executor,
               Samples samples, std::size_t keep) {
  Trials trials;
  std::vector<Entrant*> measured;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const SegmentData& data = segments[i];
    const bool is_one_tile = data.segment.value_count <= kTileValues;
    if (races[i].empty() || (races[i].front().sample_count > 0 && (races[i].size() == 1 || is_one_tile)))
      continue;
    const std::uint32_t count = samples(data.segment, races[i]);
    if (count == 0) continue;
    for (const Entrant* last = nullptr; Entrant& entrant : races[i]) {
      if (last == nullptr || last->choice.layout != entrant.choice.layout)
        trials.samplings.push_back(sampling_of(data, entrant.tiling, entrant.sample_count, count));
      trials.add(entrant.choice.program);
      last = measured.emplace_back(&entrant);
    }
  }
  if (!measured.empty()) {
    const std::vector<Score> scores = executor.measure(trials);
    for (std::size_t i = 0; i < measured.size(); ++i) {
      measured[i]->cost += scores[i].cost;
      measured[i]->masked_tiles += scores[i].masked_tiles;
      measured[i]->sample_count += trials.sampling_of(trials.list[i]).sample_count;
    }
  }
  for (Race& race : races) rank(race, keep);
}

}  // namespace bitfold

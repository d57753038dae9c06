#include "plan/chooser.hpp"

#include <algorithm>

#include "plan/contest.hpp"
#include "plan/dictionary_chooser.hpp"

namespace bitfold {
namespace {

std::uint64_t raw_tile_bytes(const Segment& segment) { return kTileValues * type_bytes(segment.type); }

/// A bound near the spacing of the floats themselves leaves many exceptions, and lossless may do better.
bool is_worth_trying_lossless(const SegmentData& data, const Entrant& best) {
  return !data.recipe->request.stages && data.recipe->header.bound.kind != Bound::Kind::lossless &&
         best.bytes_per_tile() * 3 > raw_tile_bytes(data.segment);
}

Verdict verdict_for(const SegmentData& data, const Race& race) {
  if (race.empty())
    return {{TileLayout::flat(data.segment.shape.size()), {}}, max_segment_bytes(data.segment)};
  const Entrant& best = race.front();
  // The pipeline stays even where the sample would not shrink, since the rest might. Only the padding goes.
  const bool is_incompressible = best.bytes_per_tile() >= raw_tile_bytes(data.segment);
  return {{is_incompressible ? plain_layout(data.segment, data.recipe->request) : best.choice.layout,
           best.choice.program},
          best.bytes_per_tile() * data.segment.value_count / kTileValues};
}

}  // namespace

std::vector<Verdict> choose(std::span<const SegmentData> segments, Executor& executor) {
  DictionaryChooser dictionaries(segments, executor);
  std::vector<Roster> rosters(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Recipe& recipe = *segments[i].recipe;
    if (segments[i].segment.value_count == 0 || recipe.request.dictionary) continue;
    rosters[i] = recipe.request.stages ? roster_of(*recipe.request.stages, false)
                                       : default_roster(recipe.spec().type, recipe.header.bound.kind);
  }
  const std::vector<Race> races = run_contest(segments, std::move(rosters), executor);

  std::vector<Roster> fallbacks(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i) {
    if (!races[i].empty() && is_worth_trying_lossless(segments[i], races[i].front()))
      fallbacks[i] = lossless_field_roster();
  }
  const std::vector<Race> rivals = run_contest(segments, std::move(fallbacks), executor);

  std::vector<Verdict> verdicts;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const bool rival_wins =
        !rivals[i].empty() && rivals[i].front().bytes_per_tile() < races[i].front().bytes_per_tile();
    verdicts.push_back(verdict_for(segments[i], rival_wins ? rivals[i] : races[i]));
  }
  dictionaries.improve(verdicts);
  return verdicts;
}

}  // namespace bitfold

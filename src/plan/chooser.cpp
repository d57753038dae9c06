#include "plan/chooser.hpp"

#include <algorithm>

#include "plan/candidates.hpp"

namespace bitfold {
namespace {

/// All candidates get a short heat, and the best go on to a longer final. Together they code about 1% of a
/// large segment.
constexpr std::size_t kFinalists = 3;
std::uint32_t heat_samples(const Segment& segment) { return std::clamp(segment.value_count >> 16, 4U, 12U); }
std::uint32_t final_samples(const Segment& segment) { return std::clamp(segment.value_count >> 14, 8U, 32U); }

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

using Field = std::vector<Entrant>;

Field entrants(const SegmentData& data, const std::vector<Program>& programs) {
  Field field;
  for (const Choice& choice : candidates(data.segment, data.recipe->request, programs)) {
    field.push_back({choice, *Tiling::of(data.segment, choice.layout)});
  }
  return field;
}

/// Measures further samples, and keeps the `keep` best of each field, best first.
void run_round(std::span<const SegmentData> segments, std::vector<Field>& fields, Executor& executor,
               std::uint32_t (*samples)(const Segment&), std::size_t keep) {
  std::vector<Trial> trials;
  std::vector<Entrant*> measured;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const SegmentData& data = segments[i];
    for (Entrant& entrant : fields[i]) {
      if (fields[i].size() == 1 && entrant.sample_count > 0) continue;
      const std::uint32_t count = entrant.tiling.tile_count == 1 ? 1 : samples(data.segment);
      trials.push_back({data.values, entrant.tiling, data.recipe->precision, entrant.choice.program,
                        entrant.sample_count, count, data.segment.type});
      measured.push_back(&entrant);
    }
  }
  if (trials.empty()) return;
  const std::vector<std::uint32_t> costs = executor.measure(trials);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    measured[i]->cost += costs[i];
    measured[i]->sample_count += trials[i].sample_count;
  }
  for (Field& field : fields) {
    std::ranges::stable_sort(field, [](const Entrant& a, const Entrant& b) {
      return a.score() * b.sample_count < b.score() * a.sample_count;
    });
    field.resize(std::min(field.size(), keep));
  }
}

void run_contest(std::span<const SegmentData> segments, std::vector<Field>& fields, Executor& executor) {
  run_round(segments, fields, executor, heat_samples, kFinalists);
  run_round(segments, fields, executor, final_samples, 1);
}

std::uint64_t raw_tile_bytes(const Segment& segment) { return kTileValues * type_bytes(segment.type); }

/// A bound near the spacing of the floats themselves leaves many exceptions, and lossless may do better.
bool is_worth_trying_lossless(const SegmentData& data, const Entrant& best) {
  return !data.recipe->request.stages && data.recipe->header.bound.kind != Bound::Kind::lossless &&
         best.bytes_per_tile() * 3 > raw_tile_bytes(data.segment);
}

Verdict verdict_for(const SegmentData& data, const Field& field) {
  const PipelineRequest& request = data.recipe->request;
  const TileLayout flat = TileLayout::flat(data.segment.shape.size());
  if (field.empty()) return {{flat, {}}, max_segment_bytes(data.segment)};
  const Entrant& best = field.front();
  // The pipeline stays even where the sample would not shrink, since the rest might. Only the padding goes.
  const bool is_incompressible = best.bytes_per_tile() >= raw_tile_bytes(data.segment);
  return {{is_incompressible && !request.layout ? flat : best.choice.layout, best.choice.program},
          best.bytes_per_tile() * data.segment.value_count / kTileValues};
}

}  // namespace

std::vector<Verdict> choose(std::span<const SegmentData> segments, Executor& executor) {
  std::vector<Field> fields(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Recipe& recipe = *segments[i].recipe;
    if (segments[i].segment.value_count == 0) continue;
    fields[i] = entrants(segments[i], recipe.request.stages ? programs_of(*recipe.request.stages)
                                                            : default_programs(recipe.header.bound.kind));
  }
  run_contest(segments, fields, executor);

  std::vector<Field> rivals(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i) {
    if (fields[i].empty() || !is_worth_trying_lossless(segments[i], fields[i].front())) continue;
    rivals[i] = entrants(segments[i], default_programs(Bound::Kind::lossless));
  }
  run_contest(segments, rivals, executor);

  std::vector<Verdict> verdicts;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const bool rival_wins =
        !rivals[i].empty() && rivals[i].front().bytes_per_tile() < fields[i].front().bytes_per_tile();
    verdicts.push_back(verdict_for(segments[i], rival_wins ? rivals[i] : fields[i]));
  }
  return verdicts;
}

}  // namespace bitfold

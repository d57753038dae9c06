#include "plan/fitting.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/float_environment.hpp"

namespace bitfold {
namespace {

constexpr unsigned kUnknowns = Predict::kTerms - 1;
using Weights = std::array<int, kUnknowns>;

/// Each weight is rounded before those above it are solved for, so that they make up for its error.
Weights solve(std::span<const std::uint64_t> moments) {
  std::array<std::array<double, Predict::kTerms>, Predict::kTerms> rows{};
  for (unsigned row = 0, pair = 0; row < Predict::kTerms; ++row) {
    for (unsigned column = 0; column <= row; ++column)
      rows[row][column] = rows[column][row] = static_cast<double>(static_cast<std::int64_t>(moments[pair++]));
    // More than the error of the sums, which keeps unused and equal terms from making the system singular.
    rows[row][row] += 1 + rows[row][row] * 0x1p-19;
  }
  for (unsigned pivot = 0; pivot < kUnknowns; ++pivot) {
    rows[pivot][pivot] = std::max(rows[pivot][pivot], 1.0);
    for (unsigned row = pivot + 1; row < kUnknowns; ++row) {
      const double factor = rows[row][pivot] / rows[pivot][pivot];
      for (unsigned column = pivot; column < Predict::kTerms; ++column)
        rows[row][column] -= factor * rows[pivot][column];
    }
  }
  Weights weights{};
  for (unsigned row = kUnknowns; row-- > 0;) {
    double rest = rows[row][kUnknowns] * (1 << Predict::kFractionBits);
    for (unsigned column = row + 1; column < kUnknowns; ++column) rest -= rows[row][column] * weights[column];
    const double reach = row == 0 ? 1 << (Predict::kOwnBits - 1) : 128;
    weights[row] =
        static_cast<int>(std::fmin(std::fmax(std::round(rest / rows[row][row]), -reach), reach - 1));
  }
  return weights;
}

void set_weights(std::span<const std::uint64_t> moments, StageCode* codes) {
  constexpr std::size_t kPairs = Predict::kMoments / 4;
  std::array<std::uint32_t, 1 + Predict::kDataWords> settings{};
  for (unsigned kind = 0; kind < 4; ++kind) {
    const Weights weights = solve(moments.subspan(kind * kPairs, kPairs));
    settings[0] |= (weights[0] & low_ones(Predict::kOwnBits)) << kind * Predict::kOwnBits;
    for (unsigned i = 0; i + 1 < kUnknowns; ++i) {
      if (const unsigned word = Predict::word_for(kind, i / Predict::kTaps))
        settings[word] |= (weights[1 + i] & 0xFFU) << i % Predict::kTaps * 8;
    }
  }
  for (const std::uint32_t word : settings) *codes = StageCode::of(codes->id(), word), ++codes;
}

/// What comes after `predict` makes no difference to its weights.
Choice through_predict(const Entrant& entrant) {
  Choice choice{entrant.choice.layout, {*entrant.open_weights + 1 + Predict::kDataWords}};
  std::copy_n(entrant.choice.program.stages, choice.program.size, choice.program.stages);
  return choice;
}

}  // namespace

void fit_weights(std::span<const SegmentData> segments, std::vector<Race>& races, Executor& executor,
                 Samples samples) {
  Trials trials;
  std::vector<std::pair<Entrant*, std::size_t>> takers;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    std::vector<Choice> known;
    const std::size_t first_trial = trials.list.size();
    for (Entrant& entrant : races[i]) {
      if (!entrant.open_weights) continue;
      const Choice choice = through_predict(entrant);
      const auto place = static_cast<std::size_t>(std::ranges::find(known, choice) - known.begin());
      takers.emplace_back(&entrant, first_trial + place);
      if (place < known.size()) continue;
      known.push_back(choice);
      trials.samplings.push_back(
          sampling_of(segments[i], entrant.tiling, 0, samples(segments[i].segment, races[i])));
      trials.add(choice.program);
    }
  }
  if (trials.list.empty()) return;
  const std::vector<std::uint64_t> moments = executor.sum_moments(trials);
  const DefaultFloatEnvironment environment;
  const auto weights_of = [](Program& program) {
    return program.stages + program.size - 1 - Predict::kDataWords;
  };
  for (std::size_t i = 0; i < trials.list.size(); ++i)
    set_weights(std::span(moments).subspan(i * Predict::kMoments, Predict::kMoments),
                weights_of(trials.list[i].program));
  for (const auto& [entrant, trial] : takers) {
    const Program& fitted = trials.list[trial].program;
    std::copy_n(fitted.stages, fitted.size, entrant->choice.program.stages);
  }
}

}  // namespace bitfold

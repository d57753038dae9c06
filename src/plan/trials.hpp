// What the chooser asks a back end to measure.
#pragma once

#include "plan/work.hpp"

namespace bitfold {

/// Some tiles of one segment, in one layout.
struct Sampling {
  const void* values = nullptr;
  Tiling tiling;
  Precision precision;
  Intake intake;
  std::uint32_t first_sample = 0;
  std::uint32_t sample_count = 0;
  Type type = Type::u8;

  /// Samples are places, spread by the golden ratio, so that all layouts are judged in the same spots.
  [[nodiscard]] BITFOLD_FN std::uint32_t sampled_tile(std::uint32_t sample) const {
    const std::uint32_t turn = (first_sample + sample) * 0x9E3779B9U + 0x80000000U;
    return tiling.tile_at(tiling.place_of(multiply_high(turn, tiling.extent.volume())));
  }

  /// The bytes that a whole tile's worth of values would take at this tile's rate.
  [[nodiscard]] BITFOLD_FN std::uint32_t cost(TileEntry entry, Xyz extent) const {
    constexpr unsigned kEntryAndPageShare = 4;
    // Raw codes are a word shorter than packed ones, and far slower. A pipeline must not win by failing.
    const unsigned penalty = intake.book.entry_count > 0 && entry.kind() == TileKind::raw ? 2 : 0;
    return (4 * (entry.word_count() + penalty) + kEntryAndPageShare) * kTileValues / extent.volume();
  }
};

/// Sums over the samples of a trial.
struct Score {
  std::uint32_t cost = 0;          ///< See `Sampling::cost`.
  std::uint32_t masked_tiles = 0;  ///< With exceptions, nulls or runs.
};

struct Trial {
  Program program;
  std::uint32_t sampling = 0;
};

/// Many trials share a sampling. On a GPU, listing and sending them takes longer than running them.
struct Trials {
  std::vector<Sampling> samplings;
  std::vector<Trial> list;

  /// On the last sampling.
  void add(const Program& program) {
    list.push_back({program, static_cast<std::uint32_t>(samplings.size() - 1)});
  }
  [[nodiscard]] const Sampling& sampling_of(const Trial& trial) const { return samplings[trial.sampling]; }
};

}  // namespace bitfold

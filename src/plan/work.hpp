// The tables that a back end runs from: plans, flattened.
#pragma once

#include <array>

#include "format/table.hpp"
#include "plan/recipe.hpp"
#include "plan/tile_values.hpp"

namespace bitfold {

/// Jobs whose pages are numbered through.
struct JobList {
  std::vector<SegmentJob> segments;
  std::uint32_t page_count = 0;

  void add(SegmentJob job);
};

/// The segments that share a word size, and so a kernel.
struct Pass : JobList {
  // One of each for every segment with a dictionary:
  Dictionaries dictionaries;
  JobList tables;
};

struct Work {
  std::vector<ArrayJob> arrays;
  std::vector<std::uint32_t> header_words;
  std::array<Pass, 2> passes;  ///< 32-bit words, then 64-bit.

  /// A whole frame, with one choice for each segment.
  void add_frame(const Recipe& recipe, std::span<const Choice> choices);
  /// One segment as an array of its own, coded without the frame around it.
  void add_piece(const Recipe& recipe, const Segment& segment, const Choice& choice);

  /// For decoding these values alone, from a frame whose layouts are flat where they lie.
  void add_slice(const Recipe& recipe, std::span<const Choice> choices, Interval slice);

  [[nodiscard]] bool needs_ranges() const;

 private:
  void add_array(const Recipe& recipe);
  void add_segments(const Recipe& recipe, std::span<const Choice> choices, std::optional<Interval> slice);
  void add_segment(SegmentJob job, const Segment& segment, const Choice& choice);
};

/// No body of this table is larger.
std::uint64_t max_table_bytes(const SegmentJob& table);

/// Values whose extremes are wanted.
struct Scan {
  const void* values = nullptr;
  std::uint64_t value_count = 0;
  std::uint64_t ignored_word = 0;
  Type type = Type::f32;
};

/// One candidate for one segment, to be measured on a sample of its tiles.
struct Trial {
  const void* values = nullptr;
  Tiling tiling;
  Precision precision;
  Program program;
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

}  // namespace bitfold

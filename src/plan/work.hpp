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
  bool has_masks = false;  ///< See `Verdict`. It bears on speed alone.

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

}  // namespace bitfold

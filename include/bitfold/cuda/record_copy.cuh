// A warp moves a record between a frame and shared memory.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "bitfold/engine/frame_words.hpp"
#include "bitfold/engine/tile_codec.hpp"

namespace bitfold::cuda {

/// Copies `count` words as to(i, from(i)), shared among the lanes. Most records take one or two turns.
template <class From, class To>
BITFOLD_DEVICE void for_each_word(unsigned count, From from, To to) {
  constexpr int kTurnWords = 5;
  BITFOLD_NO_UNROLL
  for (int first = static_cast<int>(Warp::lane()); first < static_cast<int>(count);
       first += kTurnWords * kLanes) {
    const int left = static_cast<int>(count) - first;
    decltype(from(0)) words[kTurnWords] = {};
    BITFOLD_UNROLL
    for (int i = 0; i < kTurnWords; ++i) {
      if (i * int{kLanes} < left) words[i] = from(first + i * int{kLanes});
    }
    BITFOLD_UNROLL
    for (int i = 0; i < kTurnWords; ++i) to(first + i * int{kLanes}, words[i], i * int{kLanes} < left);
  }
}

/// Where a byte lies within its aligned unit of 16.
BITFOLD_DEVICE unsigned skew_of(const std::byte* byte) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(byte) % sizeof(uint4));
}

/// Starts to copy `count` bytes of global memory to byte `skew_of(from)` of `to`. It takes whole units, and
/// so a few bytes around them, unless they lie at an edge of what may be read.
BITFOLD_DEVICE void start_fetch(uint4* to, const std::byte* from, unsigned count, bool is_at_edge) {
  constexpr unsigned kUnit = sizeof(uint4);
  const unsigned skew = skew_of(from);
  unsigned unit = Warp::lane();
  unsigned end = divide_up(skew + count, kUnit);
  if (BITFOLD_RARELY(is_at_edge)) {
    // Half of the lanes take a byte each of the first unit, and the others of the last.
    ++unit;
    end = greater((skew + count) / kUnit, 1U);
    const unsigned at = Warp::lane() + (Warp::lane() < kUnit ? 0 : (end - 1) * kUnit);
    if (at - skew < count) reinterpret_cast<std::byte*>(to)[at] = from[at - skew];
    Warp::rejoin();
  }
  const auto* units = reinterpret_cast<const uint4*>(from - skew);
  BITFOLD_NO_UNROLL
  for (; unit < end; unit += 2 * kLanes) {
    start_copy(to + unit, units + unit);
    if (unit + kLanes < end) start_copy(to + unit + kLanes, units + unit + kLanes);
  }
}

BITFOLD_DEVICE void finish_fetch() {
  wait_for_copies();
  Warp::sync();
}

/// What a buffer needs more, for a record that keeps its skew.
inline constexpr unsigned kSkewWords = 4;

template <class Word>
class RecordFetch {
 public:
  BITFOLD_DEVICE RecordFetch(const std::byte* record, TileEntry entry)
      : record_(in_global(record)), entry_(entry) {}

  /// No record is near the start of its frame.
  BITFOLD_DEVICE void start(std::uint32_t* buffer, bool is_near_end) const {
    start_fetch(reinterpret_cast<uint4*>(buffer), record_, 4 * entry_.word_count(), is_near_end);
  }

  /// Waits for it, and tells the tile how to align its scratch. Returns where it lies.
  template <class Tile>
  BITFOLD_DEVICE std::uint32_t* finish(std::uint32_t* buffer, Tile& tile) const {
    finish_fetch();
    unsigned skew = skew_bytes() / 4;
    if (BITFOLD_RARELY(skew_bytes() % (entry_.kind() == TileKind::raw ? sizeof(Word) : 4) != 0)) {
      move_down(buffer);
      skew = 0;
    }
    tile.scratch_shift = (kSkewWords - skew) % kSkewWords;
    return buffer + skew;
  }

 private:
  [[nodiscard]] BITFOLD_DEVICE unsigned skew_bytes() const { return skew_of(record_); }

  /// To the start of the buffer, four words a lane at a time. It moves some of the slack too.
  BITFOLD_DEVICE void move_down(std::uint32_t* buffer) const {
    BITFOLD_NO_UNROLL
    for (unsigned first = 0; first < entry_.word_count(); first += kSkewWords * kLanes) {
      const unsigned at = lesser(first + kSkewWords * Warp::lane(), entry_.word_count());
      const std::uint32_t* from = buffer + at + skew_bytes() / 4;
      const auto word = [&](unsigned i) { return funnel_right(from[i], from[i + 1], 8 * skew_bytes()); };
      const uint4 unit{word(0), word(1), word(2), word(3)};
      Warp::sync();
      if (at < entry_.word_count()) *reinterpret_cast<uint4*>(buffer + at) = unit;
    }
    Warp::sync();
  }

  const std::byte* record_;
  TileEntry entry_;
};

}  // namespace bitfold::cuda

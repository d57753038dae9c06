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

/// What a buffer needs more, for a record that keeps its place within 16 bytes.
inline constexpr unsigned kSkewWords = 4;

/// Copies a record in aligned units of 16 bytes. The first may begin in what its frame has before it.
template <class Word>
class RecordFetch {
 public:
  BITFOLD_DEVICE RecordFetch(const std::byte* record, TileEntry entry)
      : record_(in_global(record)), entry_(entry) {}

  BITFOLD_DEVICE void start(std::uint32_t* buffer) const {
    constexpr int kTurnUnits = 2;
    constexpr int kRowBytes = kLanes * sizeof(uint4);
    const auto* from = reinterpret_cast<const uint4*>(record_ - skew_bytes()) + Warp::lane();
    auto* to = reinterpret_cast<uint4*>(buffer) + Warp::lane();
    BITFOLD_NO_UNROLL
    for (auto left = static_cast<int>(skew_bytes() + 4 * entry_.word_count() - sizeof(uint4) * Warp::lane());
         left > 0; left -= kTurnUnits * kRowBytes) {
      BITFOLD_UNROLL
      for (int i = 0; i < kTurnUnits; ++i) {
        if (left > i * kRowBytes)
          start_copy(to + i * kLanes, from + i * kLanes, lesser(left - i * kRowBytes, int{sizeof(uint4)}));
      }
      from += kTurnUnits * kLanes;
      to += kTurnUnits * kLanes;
    }
  }

  /// Waits for it, and tells the tile how to align its scratch. Returns where it lies.
  template <class Tile>
  BITFOLD_DEVICE std::uint32_t* finish(std::uint32_t* buffer, Tile& tile) const {
    wait_for_copies();
    Warp::sync();
    unsigned skew = skew_bytes() / 4;
    if (BITFOLD_RARELY(skew_bytes() % (entry_.kind() == TileKind::raw ? sizeof(Word) : 4) != 0)) {
      move_down(buffer);
      skew = 0;
    }
    tile.scratch_shift = (kSkewWords - skew) % kSkewWords;
    return buffer + skew;
  }

 private:
  [[nodiscard]] BITFOLD_DEVICE unsigned skew_bytes() const {
    return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(record_) % sizeof(uint4));
  }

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

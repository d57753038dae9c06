// A tile as strands: each lane holds 32 consecutive words. Layouts that are made of small blocks work on
// these, in a frame and in a bare stream alike, since a block is then one lane's or a few neighbours'.
#pragma once

#include "bitfold/engine/tile.hpp"

namespace bitfold {

inline constexpr unsigned kStrandValues = kRows;

/// Word i of a lane's strand is at [i][lane]. On a GPU, i must be known to the compiler.
template <class Word, class Warp>
using Strands = std::array<typename Warp::template Lanes<Word>, kStrandValues>;

/// The order of a tile's `strands`, unless they are given another.
struct InOrder {
  BITFOLD_FN unsigned operator()(unsigned index) const { return index; }
};

/// Calls f(word, its index in its strand, lane).
template <class Warp, class Rows, class F>
BITFOLD_FN void each_word(Rows& strands, F f) {
  BITFOLD_UNROLL
  for (unsigned i = 0; i < kStrandValues; ++i)
    Warp::each([&](unsigned lane) { f(strands[i][lane], i, lane); });
}

/// Whether the lanes are threads, whose arrays are registers.
template <class Warp>
inline constexpr bool kHasRealLanes = sizeof(typename Warp::Words) == 4;

/// Calls f(step, slot) for the 32 steps of a strand, forwards or backwards. Word `step` is at `slot` of the
/// strands among `arrays`, and in that part of shorter ones. A long step cannot be unrolled 32 times for a
/// GPU's registers, so there the arrays turn after every few. Going backwards uses them up.
template <class Warp, bool Backwards, unsigned Unrolled, class F, class... Arrays>
BITFOLD_FN void each_step(F f, [[maybe_unused]] Arrays&... arrays) {
  const auto in_order = [](unsigned i) { return Backwards ? kStrandValues - 1 - i : i; };
  [[maybe_unused]] const auto turn = [](auto& array) BITFOLD_INLINED {
    const auto old = array;
    const unsigned distance = Unrolled * old.size() / kStrandValues;
    BITFOLD_UNROLL
    for (unsigned i = Backwards ? distance : 0; i < old.size(); ++i)
      array[i] = old[Backwards ? i - distance : (i + distance) % old.size()];
  };
  BITFOLD_NO_UNROLL
  for (unsigned first = 0; first < kStrandValues; first += Unrolled) {
    BITFOLD_UNROLL
    for (unsigned i = 0; i < Unrolled; ++i)
      f(in_order(first + i), in_order(kHasRealLanes<Warp> ? i : first + i));
    if constexpr (kHasRealLanes<Warp>) (turn(arrays), ...);
  }
}

/// Gives the tile the words that `gather` returns, by rows.
template <class Tile, class Rows>
BITFOLD_FN void set_rows(Tile& tile, const Rows& rows) {
  tile.discard();
  each_word<typename Tile::Warp>(rows,
                                 [&](auto word, unsigned row, unsigned lane) { tile.at(row, lane) = word; });
}

/// Zeroes the words whose bit in their lane's mask is clear.
template <class Warp, class Rows>
BITFOLD_FN void keep_only(Rows& strands, const typename Warp::Words& kept) {
  each_word<Warp>(
      strands, [&](auto& word, unsigned i, unsigned lane) { word = (kept[lane] >> i & 1) != 0 ? word : 0; });
}

/// Writes the low `count` bytes of `value`, at most 4, from any byte of `words`.
BITFOLD_FN void put_bytes(std::uint32_t* words, unsigned byte, std::uint32_t value, unsigned count) {
  auto* out = reinterpret_cast<std::uint8_t*>(words) + byte;
#ifndef __CUDA_ARCH__
  if (count == 4) return static_cast<void>(std::memcpy(out, &value, 4));
#endif
  BITFOLD_UNROLL
  for (unsigned i = 0; i < 4; ++i) {
    if (i < count) out[i] = static_cast<std::uint8_t>(value >> 8 * i);
  }
}

/// The four bytes from any byte of `words`. It may touch four more.
BITFOLD_FN std::uint32_t get_bytes(const std::uint32_t* words, unsigned byte) {
#ifdef __CUDA_ARCH__
  return funnel_right(words[byte / 4], words[byte / 4 + 1], 8 * byte);
#else
  std::uint32_t value = 0;
  std::memcpy(&value, reinterpret_cast<const std::uint8_t*>(words) + byte, 4);
  return value;
#endif
}

}  // namespace bitfold

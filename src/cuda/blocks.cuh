// What the page kernels share. The warps of a block work on one page at a time, each on 4 KiB of values or
// on one tile of 8-byte values. Finding the way around a frame takes as many instructions as coding a tile
// does, so one warp does that for a whole page, with a lane for each tile.
#pragma once

#include "bitfold/cuda/record_copy.cuh"
#include "bitfold/cuda/warp_tile.cuh"
#include "cuda/kernels.hpp"

namespace bitfold::cuda {

template <class Word>
inline constexpr unsigned kPageWarps = sizeof(Word) == 8 ? 4 : 8;

template <class Word>
BITFOLD_FN constexpr unsigned tiles_per_warp(Type type) {
  return sizeof(Word) == 8 ? 1 : page_tiles(type) / kPageWarps<Word>;
}

/// The type whose elements a pipeline's tiles bundle, or their word if none.
template <class Word, class Pipeline>
using Bundled = std::conditional_t<Pipeline::kType == Type::u8, std::uint8_t,
                                   std::conditional_t<Pipeline::kType == Type::u16, std::uint16_t, Word>>;

/// Whether its pages may have more to them than values and stages.
template <class Pipeline>
inline constexpr bool kHasExtras = Pipeline::kTakesDictionaries || Pipeline::kTakesNullsAndSlices;

/// The most that one of its pages can have.
template <class Word, class Pipeline>
inline constexpr unsigned kMostTiles =
    page_tiles(Pipeline::kType.value_or(sizeof(Word) == 8 ? Type::u64 : Type::u8));

/// Where a tile lies, as one lane works it out for the warp that will code it.
struct alignas(8) TileSite {
  std::uint32_t first_byte;  ///< In its segment.
  std::uint32_t extent;      ///< 11 bits an axis.

  BITFOLD_DEVICE static TileSite of(TileBox box, Type type) {
    return {box.first_value << element_bytes_log2(type),
            box.extent.x | box.extent.y << 11 | box.extent.z << 22};
  }

  template <class Pipeline, class Tile>
  BITFOLD_DEVICE void aim(Tile& tile, const Coding& coding) const {
    tile.shape = Pipeline::shape(coding.shape);
    tile.extent = sides();
  }

  [[nodiscard]] BITFOLD_DEVICE Xyz sides() const {
    return {extent & 0x7FF, extent >> 11 & 0x7FF, extent >> 22};
  }
};

/// A page of a segment. Where the pipeline fixes the type, these fold to constants and shifts.
template <class Pipeline>
struct PageOf {
  const SegmentJob& segment;
  std::uint32_t number;

  [[nodiscard]] BITFOLD_DEVICE Type type() const { return Pipeline::type(segment.type); }
  [[nodiscard]] BITFOLD_DEVICE unsigned tile_count() const {
    const std::uint32_t before = number * page_tiles(type());
    return lesser(page_tiles(type()), greater(segment.tiling.tile_count, before) - before);
  }
  [[nodiscard]] BITFOLD_DEVICE TileSite site(unsigned tile) const {
    return TileSite::of(segment.tiling.box(number * page_tiles(type()) + tile), type());
  }
};

/// The job that owns a number. A warp searches 32 ways at a time.
BITFOLD_DEVICE std::uint32_t owner_of(Owners owners, std::uint32_t number) {
  if (owners.numbers_each != 0) return number / owners.numbers_each;
  std::uint32_t found = 0;
  BITFOLD_NO_UNROLL
  for (unsigned level = divide_up(bit_length(owners.count - 1), kLanesLog2); level-- > 0;) {
    const unsigned shift = kLanesLog2 * level;
    const std::uint32_t probe = found + (Warp::lane() << shift);
    found += (count_ones(Warp::vote(probe < owners.count && owners.firsts[probe] <= number)) - 1) << shift;
  }
  return found;
}

/// A lane for each word of a small struct.
template <class T>
BITFOLD_DEVICE void copy_words(T& to, const T& from) {
  static_assert(sizeof(T) <= 4 * kLanes && alignof(T) >= 4);
  const unsigned lane = Warp::lane();
  if (lane < sizeof(T) / 4)
    reinterpret_cast<std::uint32_t*>(&to)[lane] = reinterpret_cast<const std::uint32_t*>(&from)[lane];
}

/// This lane's share of the check of words in shared memory.
BITFOLD_DEVICE std::uint64_t check_share(const std::uint32_t* words, unsigned count, std::uint32_t position) {
  std::uint64_t share = 0;
  for_each_word(
      count, [&](int i) { return words[i]; },
      [&](int i, std::uint32_t word, bool) { share += check_term(word, position + i); });
  return share;
}

}  // namespace bitfold::cuda

// What the page kernels share. The warps of a block work on one page at a time, each on 4 KiB of values or
// on one tile of 8-byte values. Finding the way around a frame takes as many instructions as coding a tile
// does, so one warp does that for a whole page, with a lane for each tile.
#pragma once

#include <algorithm>

#include "bitfold/cuda/warp_tile.cuh"
#include "cuda/kernels.hpp"

namespace bitfold::cuda {

template <class Word>
inline constexpr unsigned kPageWarps = sizeof(Word) == 8 ? 4 : 8;

template <class Word>
BITFOLD_DEVICE unsigned tiles_per_warp(Type type) {
  return sizeof(Word) == 8 ? 1 : page_tiles(type) / kPageWarps<Word>;
}

BITFOLD_DEVICE unsigned warp_number() { return threadIdx.x / kLanes; }

/// Where a tile lies, as one lane works it out for the warp that will code it.
struct alignas(8) TileSite {
  std::uint32_t first_byte;  ///< In its segment.
  std::uint32_t extent;      ///< 11 bits an axis.

  BITFOLD_DEVICE static TileSite of(const SegmentJob& segment, std::uint32_t tile) {
    const TileBox box = segment.tiling.box(tile);
    return {box.first_value << element_bytes_log2(segment.type), box.extent.x | box.extent.y << 11 | box.extent.z << 22};
  }

  template <class Tile>
  BITFOLD_DEVICE void aim(Tile& tile, const Coding& coding) const {
    tile.shape = coding.shape;
    tile.extent = sides();
  }

  [[nodiscard]] BITFOLD_DEVICE Xyz sides() const { return {extent & 0x7FF, extent >> 11 & 0x7FF, extent >> 22}; }
};

/// The job that owns a number. A warp searches 32 ways at a time.
BITFOLD_DEVICE std::uint32_t owner_of(Owners owners, std::uint32_t number) {
  std::uint32_t found = 0;
  BITFOLD_NO_UNROLL
  for (unsigned level = divide_up(bit_length(owners.count - 1), kLanesLog2); level-- > 0;) {
    const unsigned shift = kLanesLog2 * level;
    const std::uint32_t probe = found + (Warp::lane() << shift);
    found += (count_ones(Warp::vote(probe < owners.count && owners.firsts[probe] <= number)) - 1) << shift;
  }
  return found;
}

/// Shares the numbers below `count` among the lanes. Two a turn suits records of a few hundred bytes.
template <class F>
BITFOLD_DEVICE void for_each_word(unsigned count, F f) {
  BITFOLD_NO_UNROLL
  for (unsigned i = Warp::lane(); i < count; i += 2 * kLanes) {
    f(i);
    if (i + kLanes < count) f(i + kLanes);
  }
}

/// A lane for each word of a small struct.
template <class T>
BITFOLD_DEVICE void copy_words(T& to, const T& from) {
  static_assert(sizeof(T) <= 4 * kLanes && alignof(T) >= 4);
  const unsigned lane = Warp::lane();
  if (lane < sizeof(T) / 4) reinterpret_cast<std::uint32_t*>(&to)[lane] = reinterpret_cast<const std::uint32_t*>(&from)[lane];
}

/// This lane's share of the check of words in shared memory.
BITFOLD_DEVICE std::uint64_t check_share(const std::uint32_t* words, unsigned count, std::uint32_t position) {
  std::uint64_t share = 0;
  for_each_word(count, [&](unsigned i) { share += check_term(words[i], position + i); });
  return share;
}

/// Calls `f` with the word and the pipeline class that run a pass fastest.
template <class F>
auto with_best_pipeline(const Pass& pass, F f) {
  using FieldF32 = Preset<Type::f32, Quantize, Lorenzo, Groups>;
  using FieldF64 = Preset<Type::f64, Quantize, Lorenzo, Groups>;
  const auto all_run_on = [&](auto preset) {
    return std::ranges::all_of(pass.segments,
                               [&](const SegmentJob& job) { return preset.runs(job.type, job.program); });
  };
  if (all_run_on(FieldF32{})) return f(std::uint32_t{}, FieldF32{});
  if (all_run_on(FieldF64{})) return f(std::uint64_t{}, FieldF64{});
  return has_wide_words(pass.segments.front().type) ? f(std::uint64_t{}, BuiltinStages{})
                                                    : f(std::uint32_t{}, BuiltinStages{});
}

}  // namespace bitfold::cuda

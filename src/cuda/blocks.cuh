// What the page kernels share. A block takes a page, and each of its warps 4 KiB of values, or one tile of
// 8-byte values.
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

/// This lane's share of the check of words in shared memory.
BITFOLD_DEVICE std::uint64_t check_share(const std::uint32_t* words, unsigned count, std::uint32_t position) {
  std::uint64_t share = 0;
  BITFOLD_NO_UNROLL
  for (unsigned i = Warp::lane(); i < count; i += 2 * kLanes) {
    share += check_term(words[i], position + i);
    share += check_term(i + kLanes < count ? words[i + kLanes] : 0, position + i + kLanes);
  }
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

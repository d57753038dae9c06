// Decodes a bp32 stream inside your own kernel, by threads that work together. The values go to a function of
// yours, in no particular order, and need never reach memory. bp32.hpp has the contract.
#pragma once

#include "bitfold/bp32.hpp"
#include "bitfold/cuda/warp.cuh"

namespace bitfold::bp32 {
namespace detail {

/// Each round, every warp takes a group and every lane four of its values. `totals` is null for one warp.
template <class F>
BITFOLD_DEVICE bool decode_together(const View& stream, unsigned warp, unsigned warp_count,
                                    std::uint32_t* totals, F f) {
  using cuda::Warp;
  constexpr unsigned kShare = kGroupValues / kLanes;
  const unsigned first = Warp::lane() * kShare;
  const unsigned block = first / kBlockValues;
  Groups groups(stream);
  std::uint32_t carry = 0;
  for (bool has_more = true; has_more;) {
    Group mine;
    for (unsigned i = 0; i < warp_count && has_more; ++i) {
      const Group group = groups.next();
      has_more = group.count > 0 && group.first + group.count < stream.value_count();
      if (i == warp) mine = group;
    }
    std::uint32_t values[kShare];
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kShare; ++i)
      values[i] = value_at(mine.payload + mine.widths.words_before(block), mine.widths[block],
                           first % kBlockValues + i);
    std::uint32_t before = 0;
    if (stream.is_delta) {
      BITFOLD_UNROLL
      for (unsigned i = 1; i < kShare; ++i) values[i] += values[i - 1];
      before = carry + Warp::exclusive_sum({values[kShare - 1]}).mine;
      std::uint32_t total = Warp::sum({values[kShare - 1]});
      if (totals != nullptr) {
        Warp::once([&] { totals[warp] = total; });
        cuda::sync_block();
        const std::uint32_t theirs = Warp::lane() < warp_count ? totals[Warp::lane()] : 0;
        before += Warp::sum({Warp::lane() < warp ? theirs : 0});
        total = Warp::sum({theirs});
        cuda::sync_block();
      }
      carry += total;
    }
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kShare; ++i) {
      if (first + i < mine.count) f(mine.first + first + i, before + values[i]);
    }
  }
  return groups.is_whole();
}

}  // namespace detail

/// All 32 threads of a warp call this together, in a one-dimensional block.
template <class F>
BITFOLD_DEVICE bool decode_by_warp(const View& stream, F f) {
  return detail::decode_together(stream, 0, 1, nullptr, f);
}

/// For `decode_by_block`, in shared memory.
struct BlockScratch {
  std::uint32_t totals[kLanes];
};

/// All threads of a one-dimensional block of whole warps call this together.
template <class F>
BITFOLD_DEVICE bool decode_by_block(const View& stream, BlockScratch& scratch, F f) {
  return detail::decode_together(stream, cuda::Warp::number(), blockDim.x / kLanes, scratch.totals, f);
}

}  // namespace bitfold::bp32

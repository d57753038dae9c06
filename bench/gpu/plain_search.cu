// The baseline for search. Its counters are single bytes, since memory traffic is most of its time.
#include <cub/block/block_scan.cuh>

#include "gpu/kernels.hpp"

namespace bitfold::bench {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kMostCount = 32;

__global__ void count_ids(const PlainSearch search) {
  const std::uint64_t* piece = search.pieces + 3 * blockIdx.x;
  auto* words = reinterpret_cast<unsigned*>(search.counters + piece[0] * search.id_limit);
  for (std::uint64_t i = piece[1] + threadIdx.x; i < piece[2]; i += kThreads)
    atomicAdd(words + search.ids[i] / 4, 1U << search.ids[i] % 4 * 8);
}

/// Calls f(id, count) for those of 16 counters that reach `least`.
template <class F>
__device__ void each_from(unsigned least, uint4 quad, unsigned first_id, F f) {
  const unsigned words[4] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    for (unsigned tops = (words[i] + (0x80 - least) * 0x01010101) & 0x80808080; tops != 0; tops &= tops - 1) {
      const unsigned byte = (__ffs(tops) - 1) / 8;
      f(first_id + 4 * i + byte, words[i] >> 8 * byte & 0xFF);
    }
  }
}

/// A block for each query. One pass finds the least count that makes the k best, and a second takes them.
__global__ void select_best(const PlainSearch search) {
  using Scan = cub::BlockScan<unsigned, kThreads>;
  __shared__ Scan::TempStorage room;
  __shared__ unsigned with_count[kMostCount];
  __shared__ unsigned least;
  __shared__ unsigned taken;
  const auto* quads =
      reinterpret_cast<const uint4*>(search.counters + std::size_t{blockIdx.x} * search.id_limit);
  const unsigned quad_count = search.id_limit / 16;
  std::uint64_t* best = search.best + blockIdx.x * search.k;
  if (threadIdx.x < kMostCount) with_count[threadIdx.x] = 0;
  if (threadIdx.x == 0) least = 1, taken = 0;
  for (unsigned i = threadIdx.x; i < search.k; i += kThreads) best[i] = 0;
  __syncthreads();
  // Counts of which k have been seen need not be counted again.
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < quad_count; i += kThreads) {
    each_from(*static_cast<volatile unsigned*>(&least), __ldg(quads + i), 0, [&](unsigned, unsigned count) {
      if (atomicAdd(with_count + count, 1) + 1 == search.k) atomicMax(&least, count + 1);
    });
  }
  __syncthreads();
  unsigned cut = kMostCount - 1;
  unsigned above = 0;
  for (; cut > 1 && above + with_count[cut] < search.k; --cut) above += with_count[cut];
  unsigned first = 0;
  for (unsigned slot = above; first < quad_count && slot < search.k; first += kThreads) {
    const unsigned i = first + threadIdx.x;
    const uint4 quad = i < quad_count ? quads[i] : uint4{};
    unsigned ties = 0;
    each_from(cut, quad, 0, [&](unsigned, unsigned count) { ties += count == cut ? 1 : 0; });
    if (__syncthreads_or(ties) == 0) continue;
    unsigned all = 0;
    Scan(room).ExclusiveSum(ties, ties, all);
    each_from(cut, quad, 16 * i, [&](unsigned id, unsigned count) {
      if (count == cut && slot + ties < search.k) best[slot + ties++] = std::uint64_t{count} << 32 | id;
    });
    slot += all;
  }
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < (above > 0 ? quad_count : 0); i += kThreads) {
    each_from(cut + 1, __ldg(quads + i), 16 * i, [&](unsigned id, unsigned count) {
      best[atomicAdd(&taken, 1)] = std::uint64_t{count} << 32 | id;
    });
  }
}

}  // namespace

void launch_plain_count(const PlainSearch& search, Stream stream) {
  cudaMemsetAsync(search.counters, 0, std::size_t{search.query_count} * search.id_limit, stream);
  count_ids<<<static_cast<unsigned>(search.piece_count), kThreads, 0, stream>>>(search);
}

void launch_plain_select(const PlainSearch& search, Stream stream) {
  select_best<<<search.query_count, kThreads, 0, stream>>>(search);
}

}  // namespace bitfold::bench

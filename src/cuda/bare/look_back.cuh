// Running sums across the blocks of one launch. A block's number must be a ticket from a counter, so that all
// before it have started; each then needs only what those offer without waiting for anything later.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "cuda/bare/kernels.hpp"

namespace bitfold::cuda {

/// All threads of a block call this together.
BITFOLD_DEVICE std::uint32_t draw_ticket(std::uint32_t* counter, std::uint32_t& shared_ticket) {
  if (threadIdx.x == 0) shared_ticket = atomicAdd(counter, 1);
  sync_block();
  return shared_ticket;
}

/// In shared memory. `states` has a zeroed word for each block. Sums within a block wrap at 2^32.
class RunningSum {
 public:
  /// All warps call this, and then `before`. Work between the two hides the wait for other blocks.
  BITFOLD_DEVICE void offer(std::uint64_t* states, std::uint32_t block, unsigned warp, std::uint32_t amount) {
    Warp::once([&] { amounts_[warp] = amount; });
    sync_block();
    if (warp > 0) return;
    const std::uint64_t own = sum_below(kBareWarps);
    Warp::once([&] { publish(states + block, own << kFlagBits | kOwn); });
  }

  /// The sum of all earlier warps' amounts.
  BITFOLD_DEVICE std::uint64_t before(std::uint64_t* states, std::uint32_t block, unsigned warp) {
    if (warp == 0) {
      const std::uint64_t earlier = look_back(states, block);
      const std::uint64_t through = earlier + sum_below(kBareWarps);
      Warp::once([&] {
        publish(states + block, through << kFlagBits | kAll);
        before_block_ = earlier;
      });
    }
    sync_block();
    return before_block_ + sum_below(warp);
  }

 private:
  static constexpr unsigned kFlagBits = 2;
  static constexpr std::uint64_t kOwn = 1;
  static constexpr std::uint64_t kAll = 2;  ///< The sum is of this block and all before it.
  /// More blocks finish during one trip to the cache than a warp has lanes.
  static constexpr unsigned kWindowRows = 4;

  [[nodiscard]] BITFOLD_DEVICE std::uint32_t sum_below(unsigned warp) const {
    return Warp::sum({Warp::lane() < warp ? amounts_[Warp::lane()] : 0});
  }

  BITFOLD_DEVICE static std::uint64_t look_back(const std::uint64_t* states, std::uint32_t block) {
    const auto state = [&](unsigned back) { return back < block ? peek(states + (block - 1 - back)) : kAll; };
    std::uint64_t sum = 0;
    for (unsigned back = Warp::lane();;) {
      std::uint64_t window[kWindowRows];
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kWindowRows; ++row) window[row] = state(back + row * kLanes);
      BITFOLD_UNROLL
      for (const std::uint64_t seen : window) {
        const std::uint32_t ends = Warp::vote((seen & kAll) != 0);
        const bool counts = (ends & low_ones(Warp::lane())) == 0;
        if (Warp::vote(counts && seen == 0) != 0) {
          __nanosleep(20);
          break;
        }
        sum += counts ? seen >> kFlagBits : 0;
        if (ends != 0) return Warp::wide_sum(sum);
        back += kLanes;
      }
    }
  }

  std::uint64_t before_block_;
  std::uint32_t amounts_[kBareWarps];
};

}  // namespace bitfold::cuda

// Where the tiles of a stream begin. The decoder's own blocks find that out, a stretch each, ahead of those
// that need it: a block that waited for its neighbours' sizes instead would idle for a third of its life.
#pragma once

#include "cuda/bare/chain.cuh"
#include "cuda/bare/look_back.cuh"
#include "cuda/bare/transfer.cuh"

namespace bitfold::cuda {

struct BareShared {
  Scratch scratch[kBareWarps];
  RunningSum sums;
  std::uint32_t ticket;
  std::uint32_t survey_ticket;
};

template <class Packer>
inline constexpr bool kIsBp32 = std::is_same_v<Packer, bare::Bp32Packer<Warp>>;

template <class Packer>
class Surveyor {
 public:
  BITFOLD_DEVICE Surveyor(const BareDecodeArguments& arguments, BareShared& shared)
      : arguments_(arguments), shared_(shared) {}

  /// By all threads of a block. Returns where the warp's tile starts and ends, or nothing to decode if the
  /// stream has proved wrong. A block that finds them unknown does the surveys that are next, whoever's those
  /// are, so it never waits for one that has not started. It calls `take_tile()` only after any that is due,
  /// since later blocks may wait for its tile.
  template <class TakeTile>
  BITFOLD_DEVICE Interval find(TakeTile take_tile) const {
    const std::uint32_t tile_count = arguments_.job.tile_count;
    std::uint32_t tile = 0;
    // The blocks that start first leave the surveys well ahead, and a share of the later ones keeps them
    // there.
    bool is_due = blockIdx.x * arguments_.survey_share < arguments_.survey_share;
    for (bool has_tile = false;; is_due = false) {
      if (!is_due) {
        if (!has_tile) tile = take_tile();
        has_tile = true;
        const std::uint64_t* starts = arguments_.tile_starts + lesser(tile, tile_count - 1);
        const std::uint64_t begin = peek(starts);
        const std::uint64_t end = peek(starts + 1);
        const bool is_known = begin != 0 && end != 0;
        if (BITFOLD_MOSTLY(!any_in_block(!is_known && peek(&arguments_.buffers.outcome->fault) == 0)))
          return is_known && tile < tile_count ? Interval{begin - 1, end - 1} : Interval{};
      }
      survey_next();
    }
  }

 private:
  BITFOLD_DEVICE void survey_next() const {
    const std::uint32_t number = draw_ticket(arguments_.surveys.next_ticket, shared_.survey_ticket);
    if (number >= arguments_.survey_count) {
      __nanosleep(200);
    } else if (kIsBp32<Packer> && arguments_.job.packing.is_interleaved() && arguments_.job.block_count > 0) {
      follow_chain(number);
    } else {
      add_up_heads(number);
    }
  }

  /// A thread for each tile.
  BITFOLD_DEVICE void add_up_heads(std::uint32_t number) const {
    const bare::Job& job = arguments_.job;
    const std::uint32_t tile = number * kBareThreads + threadIdx.x;
    const unsigned bytes = Packer(job, tile).payload_bytes(in_global(arguments_.buffers.stream));
    shared_.sums.offer(arguments_.surveys.states, number, Warp::number(), Warp::sum({bytes}));
    const std::uint64_t start = job.first_payload + Warp::exclusive_sum({bytes}).mine +
                                shared_.sums.before(arguments_.surveys.states, number, Warp::number());
    if (tile <= job.tile_count) publish(arguments_.tile_starts + tile, start + 1);
    if (tile == job.tile_count)
      bare::report_read(*arguments_.buffers.outcome, start, arguments_.buffers.stream_bytes);
  }

  /// A warp for each chunk.
  BITFOLD_DEVICE void follow_chain(std::uint32_t number) const {
    constexpr unsigned kPathsStart = kChunkWords / 4 + 1;
    static_assert(sizeof(uint4) * kPathsStart + sizeof(ChunkChain::Path) * ChunkChain::kWaysIn <=
                  sizeof(Scratch));
    const unsigned warp = Warp::number();
    const std::uint32_t chunk = number * kBareWarps + warp;
    const std::uint64_t end = arguments_.buffers.stream_bytes;
    const std::uint64_t start =
        lesser(arguments_.job.first_payload + std::uint64_t{chunk} * 4 * kChunkWords, end);
    const auto count = static_cast<unsigned>(lesser<std::uint64_t>((end - start) / 4, kChunkWords));
    uint4* scratch = shared_.scratch[warp];
    const unsigned skew = fetch_stream(scratch, arguments_.buffers, start, 4 * count);
    finish_fetch();
    const ChunkChain chain(reinterpret_cast<const std::uint32_t*>(scratch) + skew / 4, count, chunk,
                           arguments_.exits, reinterpret_cast<ChunkChain::Path*>(scratch + kPathsStart));
    shared_.sums.offer(arguments_.surveys.states, number, warp, chain.group_count());
    const std::uint64_t group = shared_.sums.before(arguments_.surveys.states, number, warp);
    Warp::once([&] { chain.publish_tiles(arguments_, start, group); });
    Warp::sync();
  }

  const BareDecodeArguments& arguments_;
  BareShared& shared_;
};

}  // namespace bitfold::cuda

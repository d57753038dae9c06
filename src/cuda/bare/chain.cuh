// The chain of widths through one chunk of interleaved bp32, where each tells only where the next one is. A
// chain enters a chunk within its first 129 words, and false ones mostly die at a word that cannot be widths,
// or join the true one. So a warp follows them all. If one way out is left, the next chunk's warp need not
// wait for this one's way in.
#pragma once

#include "bare/packers.hpp"
#include "bitfold/cuda/warp.cuh"
#include "cuda/bare/kernels.hpp"

namespace bitfold::cuda {

class ChunkChain {
 public:
  static constexpr unsigned kWaysIn = 1 + bp32::kGroupValues;

  /// What becomes of a chain in the chunk.
  struct Path {
    std::uint16_t exit;  ///< Its way into the next.
    std::uint16_t groups;
  };

  /// By all lanes. `exits` has a zeroed word for each chunk, and `paths` room for each way in.
  BITFOLD_DEVICE ChunkChain(const std::uint32_t* words, unsigned count, std::uint32_t chunk,
                            std::uint32_t* exits, Path* paths)
      : words_(words), count_(count) {
    follow_all(paths);
    const unsigned sure_exit = only_exit(paths);
    if (sure_exit != kDead) Warp::once([&] { publish(exits + chunk, sure_exit + 1); });
    way_in_ = await(exits + greater(chunk, 1U) - 1, chunk > 0 && count > 0) - 1;
    if (way_in_ != kDead) path_ = paths[way_in_];
    if (sure_exit == kDead) Warp::once([&] { publish(exits + chunk, path_.exit + 1U); });
    Warp::sync();
  }

  [[nodiscard]] BITFOLD_DEVICE unsigned group_count() const { return path_.groups; }

  /// By one lane. Publishes the tiles that start in the chunk, which is at byte `start`, and reports what is
  /// wrong. Past a death, chunks may follow a false chain; what they report then ranks below the death.
  BITFOLD_DEVICE void publish_tiles(const BareDecodeArguments& arguments, std::uint64_t start,
                                    std::uint64_t group) const {
    const bare::Job& job = arguments.job;
    const auto publish_tile = [&](std::uint64_t tile, unsigned at) {
      publish(arguments.tile_starts + tile, start + 4 * at + 1);
    };
    unsigned at = way_in_;
    const bool is_plain = path_.exit != kDead && group + path_.groups < job.group_count();
    BITFOLD_NO_UNROLL
    while (at < count_ && group < job.group_count()) {
      if (group % bare::kTileGroups == 0) publish_tile(group / bare::kTileGroups, at);
      if (BITFOLD_RARELY(!is_plain) &&
          !bare::check_widths(job, {words_[at]}, group, *arguments.buffers.outcome))
        return;
      const unsigned steps = is_plain ? bare::kTileGroups - group % bare::kTileGroups : 1;
      BITFOLD_UNROLL
      for (unsigned step = 0; step < bare::kTileGroups; ++step) {
        if (step < steps && at < count_) at += 1 + bp32::Widths{words_[at]}.payload_words();
      }
      group += steps;
      if (is_plain || group < job.group_count()) continue;
      publish_tile(job.tile_count, at);
      bare::report_read(*arguments.buffers.outcome, start + 4 * at, arguments.buffers.stream_bytes);
    }
    const bool ends_stream = count_ > 0 && arguments.buffers.stream_bytes - (start + 4 * count_) < 4;
    if (ends_stream && (is_plain || group < job.group_count()))
      bare::report_read(*arguments.buffers.outcome, 0, arguments.buffers.stream_bytes);
  }

 private:
  static constexpr std::uint16_t kDead = 0xFFFE;

  /// From the last way in to the first, so that a chain ends where it meets one that has been followed.
  BITFOLD_DEVICE void follow_all(Path* paths) const {
    BITFOLD_NO_UNROLL
    for (unsigned known = kWaysIn; known > 0; known -= lesser(known, unsigned{kLanes})) {
      if (Warp::lane() < known) {
        const unsigned way_in = known - 1 - Warp::lane();
        unsigned at = way_in;
        unsigned groups = 0;
        walk(at, groups, lesser(known, count_));
        if (at >= kWaysIn) walk(at, groups, count_);
        const Path rest = at < count_ ? paths[at] : Path{static_cast<std::uint16_t>(at - count_), 0};
        paths[way_in] = {rest.exit, static_cast<std::uint16_t>(groups + rest.groups)};
      }
      Warp::sync();
    }
  }

  BITFOLD_DEVICE void walk(unsigned& at, unsigned& groups, unsigned end) const {
    BITFOLD_NO_UNROLL
    for (; at < end; ++groups) {
      const bp32::Widths widths{words_[at]};
      at = widths.are_legal() ? at + 1 + widths.payload_words() : count_ + kDead;
    }
  }

  /// The exit of all chains that live, or `kDead` if they have several.
  BITFOLD_DEVICE static unsigned only_exit(const Path* paths) {
    unsigned least = kDead;
    unsigned greatest = 0;
    for (unsigned way_in = Warp::lane(); way_in < kWaysIn; way_in += kLanes) {
      const unsigned exit = paths[way_in].exit;
      least = lesser(least, exit);
      greatest = greater(greatest, exit == kDead ? 0 : exit);
    }
    least = Warp::min({least});
    return least == Warp::max({greatest}) ? least : kDead;
  }

  const std::uint32_t* words_;
  unsigned count_;
  unsigned way_in_ = 0;
  Path path_{kDead, 0};
};

}  // namespace bitfold::cuda

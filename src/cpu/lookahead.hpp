// Fetches the memory of later tiles while this one is coded.
#pragma once

#include "format/tiling.hpp"

namespace bitfold::cpu {

inline constexpr std::size_t kCacheLineBytes = 64;

/// A tile's lines are too many and too short for the hardware prefetcher, and a core that asks for them all
/// at once stalls until most have come. So each pass over a tile asks for a few.
class Lookahead {
 public:
  /// Takes a tile's worth of the memory that follows tile `number`.
  BITFOLD_FN void aim(const Tiling& tiling, std::uint32_t number, const std::byte* values, Type type) {
    const unsigned size_log2 = element_bytes_log2(type);
    const Xyz sides = tiling.shape.sides();
    const std::uint32_t strip_tiles = tiling.fast_tiles.value();
    const bool by_strips = strip_tiles << size_log2 <= kMostStripBytes / kTileValues;
    const std::uint32_t later = number + (by_strips ? greater(strip_tiles, kTilesAhead) : kTilesAhead);
    if (tiling.transposed || later >= tiling.tile_count) return;

    const TileBox box = tiling.box(later);
    std::size_t first = box.first_value;
    run_bytes_ = std::size_t{box.extent.x} << size_log2;
    plane_runs_ = box.extent.y;
    if (by_strips) {
      const std::uint32_t x = (later - tiling.fast_tiles.quotient(later) * strip_tiles) * sides.x;
      first += std::size_t{x} * (box.extent.y - 1);
      run_bytes_ *= box.extent.y;
      plane_runs_ = 1;
    }
    run_stride_ = std::size_t{tiling.strides.y} << size_log2;
    plane_stride_ = std::size_t{tiling.strides.z} << size_log2;
    plane_ = run_ = values + (first << size_log2);
    offset_ = 0;
    runs_left_ = plane_runs_;
    planes_left_ = box.extent.z;
    share_ = (kTileValues / kCacheLineBytes << size_log2) / kShares;
  }

  BITFOLD_FN void fetch_share() { fetch(share_); }
  BITFOLD_FN void fetch_rest() { fetch(~0U); }

 private:
  /// A strip is a row of tiles along x. Each of its planes is one stretch of memory, which comes fastest in
  /// its own order. That fetches a whole strip ahead, so two must fit in the second cache.
  static constexpr std::uint32_t kMostStripBytes = 128 << 10;
  static constexpr std::uint32_t kTilesAhead = 2;
  /// About as many as a tile has passes.
  static constexpr unsigned kShares = 8;

  BITFOLD_FN void fetch(unsigned line_count) {
    while (planes_left_ != 0 && line_count != 0) {
      std::size_t offset = offset_;
      for (; offset < run_bytes_ && line_count != 0; offset += kCacheLineBytes, --line_count)
        __builtin_prefetch(run_ + offset, 0, 2);
      offset_ = offset;
      if (offset >= run_bytes_) next_run();
    }
  }

  BITFOLD_FN void next_run() {
    offset_ = 0;
    if (--runs_left_ != 0) {
      run_ += run_stride_;
    } else if (--planes_left_ != 0) {
      run_ = plane_ += plane_stride_;
      runs_left_ = plane_runs_;
    }
  }

  const std::byte* plane_ = nullptr;
  const std::byte* run_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t run_bytes_ = 0;
  std::size_t run_stride_ = 0;
  std::size_t plane_stride_ = 0;
  unsigned plane_runs_ = 0;
  unsigned runs_left_ = 0;
  unsigned planes_left_ = 0;
  unsigned share_ = 0;
};

}  // namespace bitfold::cpu

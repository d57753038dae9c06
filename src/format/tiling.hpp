// How a segment falls into tiles.
#pragma once

#include "bitfold/engine/tiling.hpp"
#include "format/segments.hpp"

namespace bitfold {

/// Folds a segment's axes into three, and gives the tile's sides along them.
struct TileLayout {
  TileShape shape;
  std::uint32_t x_axes = 0;  ///< This many of the last axes form x,
  std::uint32_t y_axes = 0;  ///< this many before them form y, and the rest form z.
  bool transposed = false;   ///< Swaps x and y, for arrays whose last axis is too short for a tile.

  /// All of the segment as one line.
  static TileLayout flat(std::size_t rank) { return {{}, static_cast<std::uint32_t>(rank), 0, false}; }
  bool operator==(const TileLayout&) const = default;
};

/// Nothing if the layout is not legal for the segment.
std::optional<Tiling> tiling_of(const Segment& segment, const TileLayout& layout);

/// No legal layout gives a segment more tiles. It bounds what padding can cost in bytes and in time.
inline std::uint64_t max_tile_count(std::uint64_t value_count) {
  return value_count / (kTileValues / 2) + 32;
}

}  // namespace bitfold

#include "format/tiling.hpp"

#include <numeric>

namespace bitfold {

std::optional<Tiling> tiling_of(const Segment& segment, const TileLayout& layout) {
  const TileShape shape = layout.shape;
  if (shape.x_log2 < kLanesLog2 || shape.x_log2 + shape.y_log2 > kTileValuesLog2 ||
      (shape.y_log2 == 0 && !shape.is_line()) || layout.x_axes + layout.y_axes > segment.shape.size()) {
    return std::nullopt;
  }
  Tiling tiling;
  tiling.shape = shape;
  tiling.transposed = layout.transposed;
  if (segment.value_count == 0) return tiling;

  const auto fold = [](auto first, auto last) {
    return static_cast<std::uint32_t>(std::accumulate(first, last, std::uint64_t{1}, std::multiplies<>()));
  };
  const auto x_begin = segment.shape.end() - layout.x_axes;
  const auto y_begin = x_begin - layout.y_axes;
  Xyz& extent = tiling.extent;
  extent = {fold(x_begin, segment.shape.end()), fold(y_begin, x_begin), fold(segment.shape.begin(), y_begin)};
  Xyz strides{1, extent.x, extent.x * extent.y};
  if (layout.transposed) {
    std::swap(extent.x, extent.y);
    std::swap(strides.x, strides.y);
  }
  tiling.strides = {strides, shape};
  const Xyz sides = shape.sides();
  const Xyz tiles{divide_up(extent.x, sides.x), divide_up(extent.y, sides.y), divide_up(extent.z, sides.z)};
  tiling.tile_count = tiles.volume();
  if (tiling.tile_count > max_tile_count(segment.value_count)) return std::nullopt;
  tiling.fast_tiles = Divisor(layout.transposed ? tiles.y : tiles.x);
  tiling.middle_tiles = Divisor(layout.transposed ? tiles.x : tiles.y);
  return tiling;
}

}  // namespace bitfold

// Where the tiles of a segment lie.
#pragma once

#include "bitfold/engine/tile.hpp"

namespace bitfold {

/// Divides numbers below 2^20 by one below 2^20 without a division.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint32_t value)
      : value_(value), inverse_(divide_up(std::uint64_t{1} << kShift, value)) {}
  [[nodiscard]] BITFOLD_FN std::uint32_t value() const { return value_; }
  [[nodiscard]] BITFOLD_FN std::uint32_t quotient(std::uint32_t dividend) const {
    return static_cast<std::uint32_t>(dividend * inverse_ >> kShift);
  }

 private:
  static constexpr unsigned kShift = 40;
  std::uint32_t value_ = 1;
  std::uint64_t inverse_ = 0;
};

struct TileBox {
  std::uint32_t first_value;  ///< In the segment.
  Xyz extent;
};

struct TilePlace {
  std::uint32_t tile;
  std::uint32_t place;
};

/// Tiles are numbered in the order of memory: x fastest, or y if the layout is transposed.
struct Tiling {
  TileShape shape;
  Xyz extent;
  Strides strides;
  std::uint32_t tile_count = 0;
  bool transposed = false;
  Divisor fast_tiles;
  Divisor middle_tiles;

  [[nodiscard]] BITFOLD_FN TileBox box(std::uint32_t tile) const {
    const std::uint32_t line = fast_tiles.quotient(tile);
    const std::uint32_t plane = middle_tiles.quotient(line);
    const std::uint32_t fast = tile - line * fast_tiles.value();
    const std::uint32_t middle = line - plane * middle_tiles.value();
    const Xyz sides = shape.sides();
    const Xyz at{(transposed ? middle : fast) * sides.x, (transposed ? fast : middle) * sides.y,
                 plane * sides.z};
    return {at.dot(strides),
            {lesser(sides.x, extent.x - at.x), lesser(sides.y, extent.y - at.y),
             lesser(sides.z, extent.z - at.z)}};
  }

  /// The number of the tile that holds a place.
  [[nodiscard]] BITFOLD_FN std::uint32_t tile_at(Xyz place) const {
    const std::uint32_t x = place.x >> shape.x_log2;
    const std::uint32_t y = place.y >> shape.y_log2;
    return ((place.z >> shape.z_log2()) * middle_tiles.value() + (transposed ? x : y)) * fast_tiles.value() +
           (transposed ? y : x);
  }

  [[nodiscard]] BITFOLD_FN Xyz place_of(std::uint32_t value) const {
    return {value / strides.x % extent.x, value / strides.y % extent.y, value / strides.z};
  }

  /// Of a value of the segment.
  [[nodiscard]] BITFOLD_FN TilePlace locate(std::uint32_t value) const {
    if (shape.is_line() && extent.y * extent.z == 1) return {value / kTileValues, value % kTileValues};
    const Xyz at = place_of(value);
    const Xyz sides = shape.sides();
    return {tile_at(at), shape.index({at.x & (sides.x - 1), at.y & (sides.y - 1), at.z & (sides.z - 1)})};
  }
};

}  // namespace bitfold

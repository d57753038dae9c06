// An array as three axes that cells cover. A stream holds the cells one after the other, x fastest among
// them and within one, with zeros for the places outside the array.
#pragma once

#include "bitfold/engine/cells.hpp"

namespace bitfold::bare {

struct Extents {
  std::uint64_t x = 1;
  std::uint64_t y = 1;
  std::uint64_t z = 1;

  [[nodiscard]] BITFOLD_FN std::uint64_t volume() const { return x * y * z; }
};

struct Grid {
  Extents extent;
  Xyz cell{1, 1, 1};
  Extents cells{};  ///< How many there are along each axis.
  bool predicts = false;

  Grid() = default;
  Grid(Extents array, Xyz sides, bool with_prediction)
      : extent(array),
        cell(sides),
        cells{divide_up(array.x, sides.x), divide_up(array.y, sides.y), divide_up(array.z, sides.z)},
        predicts(with_prediction) {}

  [[nodiscard]] BITFOLD_FN std::uint64_t padded_count() const { return cells.volume() * cell.volume(); }
  /// Whether the stream has the values in the array's own order, and padding at most after them.
  [[nodiscard]] bool keeps_order() const {
    return cell.y * cell.z == 1 && (extent.x % cell.x == 0 || extent.y * extent.z == 1);
  }

  [[nodiscard]] BITFOLD_FN std::uint64_t offset(Xyz place) const {
    return place.x + extent.x * (place.y + extent.y * place.z);
  }

  struct Site {
    std::uint64_t first_value;
    Xyz inside;  ///< The part of the cell that is in the array: none, past the last.
  };

  /// A narrow `Index` divides faster. The grid must have cells.
  template <class Index>
  [[nodiscard]] BITFOLD_FN Site site(Index number) const {
    const Index row = number / static_cast<Index>(cells.x);
    const Index layer = row / static_cast<Index>(cells.y);
    const Extents at{std::uint64_t{number - row * static_cast<Index>(cells.x)} * cell.x,
                     std::uint64_t{row - layer * static_cast<Index>(cells.y)} * cell.y,
                     std::uint64_t{layer} * cell.z};
    const auto within = [](std::uint64_t left, std::uint64_t side) {
      return static_cast<std::uint32_t>(lesser(left, side));
    };
    return {at.x + extent.x * (at.y + extent.y * at.z),
            {within(extent.x - at.x, cell.x), within(extent.y - at.y, cell.y),
             layer < cells.z ? within(extent.z - at.z, cell.z) : 0}};
  }
};

}  // namespace bitfold::bare

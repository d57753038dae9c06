// tiled_lorenzo: cuts the tile into cells, puts them one after the other, and subtracts from each word the
// one neighbour in its cell that engine/cells.hpp names. Cells end where the tile does.
#pragma once

#include "bitfold/engine/cells.hpp"
#include "bitfold/engine/stage.hpp"

namespace bitfold {

/// Unless their sides are powers of two, with at least 4 along x, cells take many registers, which a kernel
/// can be spared.
template <bool TakesAnyCell>
struct TiledLorenzoStage : StageDefaults {
  static constexpr unsigned kId = 20;
  static constexpr std::string_view kName = "tiled_lorenzo";
  static constexpr std::string_view kSummary =
      "Orders the words by small tiles, and subtracts one neighbour within each";
  static constexpr bool kDecodesPoints = false;
  static constexpr std::array<Parameter, 2> kParameters{
      Parameter::sides("tile"), Parameter{"predict", Parameter::kSidesBits, kFlags}.by_default(1)};

  static bool fits(TileShape shape, std::uint32_t settings) {
    return TakesAnyCell || Cells(shape, settings).is_plain();
  }

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    using Warp = typename Tile::Warp;
    const Cells cells(tile.shape, settings);
    const auto is_inside = [&](unsigned place) {
      const Xyz at = tile.shape.place(place);
      return tile.is_whole() || (at.x < tile.extent.x && at.y < tile.extent.y && at.z < tile.extent.z);
    };
    if (cells.is_regular()) {
      const RegularOrder order(cells);
      auto strands = tile.strands(order);
      if (cells.predicts) CellSweeps<typename Tile::Word, Warp>::difference(strands, order.cell);
      if (BITFOLD_RARELY(!tile.is_whole())) {
        keep_only<Warp>(strands, Warp::lanes([&](unsigned lane) {
                          std::uint32_t inside = 0;
                          BITFOLD_NO_UNROLL
                          for (unsigned i = 0; i < kStrandValues; ++i)
                            inside |= unsigned{is_inside(order(lane * kStrandValues + i))} << i;
                          return inside;
                        }));
      }
      tile.set_strands(strands);
    } else {
      if (cells.predicts) add_ancestors(tile, cells, 1, true);
      reorder(tile, [&](unsigned index) {
        const unsigned place = cells.place_at(index);
        return is_inside(place) ? place : kTileValues;
      });
    }
    tile.is_reordered = !tile.shape.is_line();
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    const Cells cells(tile.shape, settings);
    if (cells.is_regular()) {
      const RegularOrder order(cells);
      auto strands = tile.strands();
      if (cells.predicts)
        CellSweeps<typename Tile::Word, typename Tile::Warp>::accumulate(strands, order.cell);
      return tile.set_strands(strands, order);
    }
    reorder(tile, [&](unsigned place) { return cells.index_of(place); });
    // Each turn doubles the length of the paths that the words have summed.
    BITFOLD_NO_UNROLL
    for (unsigned steps = 1; cells.predicts && steps + 3 <= cells.sides.x + cells.sides.y + cells.sides.z;
         steps *= 2)
      add_ancestors(tile, cells, steps, false);
  }

 private:
  struct Cells {
    TileShape shape;
    Xyz sides;
    bool predicts;

    BITFOLD_FN Cells(TileShape tile_shape, std::uint32_t settings)
        : shape(tile_shape), predicts(settings >> Parameter::kSidesBits != 0) {
      const Xyz most = shape.sides();
      Xyz asked = Parameter::sides_at(settings & low_ones(Parameter::kSidesBits));
      if (asked.x == 0) asked = default_cell(shape.is_line() ? 1 : most.z == 1 ? 2 : 3);
      sides = {lesser(asked.x, most.x), lesser(asked.y, most.y), lesser(asked.z, most.z)};
    }

    [[nodiscard]] BITFOLD_FN bool is_plain() const { return sides.x >= 4 && CellBits::can_hold(sides); }
    [[nodiscard]] BITFOLD_FN bool is_regular() const { return !TakesAnyCell || is_plain(); }

    [[nodiscard]] BITFOLD_FN Xyz within_cell(Xyz at) const {
      return {at.x % sides.x, at.y % sides.y, at.z % sides.z};
    }

    /// Where a place of the tile comes in the order of the cells.
    [[nodiscard]] BITFOLD_FN unsigned index_of(unsigned place) const {
      const Xyz tile = shape.sides();
      const Xyz at = shape.place(place);
      const Xyz in = within_cell(at);
      const Xyz corner{at.x - in.x, at.y - in.y, at.z - in.z};
      const Xyz cut{lesser(sides.x, tile.x - corner.x), lesser(sides.y, tile.y - corner.y),
                    lesser(sides.z, tile.z - corner.z)};
      return corner.dot({cut.y * cut.z, tile.x * cut.z, tile.x * tile.y}) + in.dot({1, cut.x, cut.x * cut.y});
    }

    /// The reverse.
    [[nodiscard]] BITFOLD_FN unsigned place_at(unsigned index) const {
      const Xyz tile = shape.sides();
      Xyz cut;
      const auto corner_along = [&index](unsigned side, unsigned tile_side, unsigned slice,
                                         std::uint32_t& cut_side) {
        const unsigned corner = index / (side * slice) * side;
        index -= corner * slice;
        cut_side = lesser(side, tile_side - corner);
        return corner;
      };
      const unsigned z = corner_along(sides.z, tile.z, tile.x * tile.y, cut.z);
      const unsigned y = corner_along(sides.y, tile.y, tile.x * cut.z, cut.y);
      const unsigned x = corner_along(sides.x, tile.x, cut.y * cut.z, cut.x);
      return shape.index({x + index % cut.x, y + index / cut.x % cut.y, z + index / cut.x / cut.y});
    }
  };

  /// `Cells::place_at` with shifts for divisions.
  struct RegularOrder {
    CellBits cell;
    TileShape shape;

    BITFOLD_FN explicit RegularOrder(const Cells& cells)
        : cell(CellBits::of(cells.sides)), shape(cells.shape) {}

    BITFOLD_FN unsigned operator()(unsigned index) const {
      const Xyz in = cell.place(index);
      const unsigned x_end = shape.x_log2 - cell.x_end;
      const unsigned y_end = shape.x_log2 + shape.y_log2 - cell.y_end;
      const unsigned number = index >> cell.z_end;
      return shape.index(in) + ((number & low_ones(x_end)) << cell.x_end) +
             ((number & low_ones(y_end) & ~low_ones(x_end)) << cell.y_end) +
             ((number & ~low_ones(y_end)) << cell.z_end);
    }
  };

  /// Gives each place the word of place `source(it)`.
  template <class Tile, class Source>
  BITFOLD_FN static void reorder(Tile& tile, Source source) {
    set_rows(tile, tile.gather([&](unsigned row, unsigned lane) { return source(row * kLanes + lane); }));
  }

  /// Adds to each word, or subtracts, the one that lies so many predictions back.
  template <class Tile>
  BITFOLD_FN static void add_ancestors(Tile& tile, const Cells& cells, unsigned steps, bool subtracts) {
    const auto ancestors = tile.gather([&](unsigned row, unsigned lane) {
      const unsigned place = row * kLanes + lane;
      const Xyz in = cells.within_cell(cells.shape.place(place));
      Xyz back = in;
      return go_back(back, steps) ? place - cells.shape.index(in) + cells.shape.index(back) : kTileValues;
    });
    each_word<typename Tile::Warp>(ancestors, [&](auto word, unsigned row, unsigned lane) {
      tile.at(row, lane) += subtracts ? 0 - word : word;
    });
  }
};

using TiledLorenzo = TiledLorenzoStage<true>;
using RegularTiledLorenzo = TiledLorenzoStage<false>;

}  // namespace bitfold

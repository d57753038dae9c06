// Tiled Lorenzo prediction. Its small tiles are called cells here, since a tile is 1024 values. One neighbour
// in the cell predicts each value: the one before it along x; at x = 0, along y; at x = y = 0, along z.
#pragma once

#include "bitfold/engine/strands.hpp"

namespace bitfold {

inline constexpr unsigned kMaxCellSide = 255;
inline constexpr unsigned kMaxCellValues = kTileValues;

BITFOLD_FN bool is_legal_cell(Xyz cell) {
  return greater(cell.x, greater(cell.y, cell.z)) <= kMaxCellSide && cell.volume() - 1 < kMaxCellValues;
}

/// 64, 8x8 or 4x4x4.
BITFOLD_FN Xyz default_cell(unsigned rank) {
  return rank <= 1 ? Xyz{64, 1, 1} : rank == 2 ? Xyz{8, 8, 1} : Xyz{4, 4, 4};
}

/// Goes back `steps` predictions from a place in its cell. False if that is past the cell's origin.
BITFOLD_FN bool go_back(Xyz& place, unsigned steps) {
  const auto along = [&steps](std::uint32_t& axis) {
    const unsigned taken = lesser(axis, steps);
    axis -= taken;
    steps -= taken;
  };
  along(place.x);
  along(place.y);
  along(place.z);
  return steps == 0;
}

/// A cell whose sides are powers of two, so that each axis is a field of the bits of an index.
struct CellBits {
  std::uint32_t x_end = 0;
  std::uint32_t y_end = 0;
  std::uint32_t z_end = 0;

  BITFOLD_FN static bool can_hold(Xyz cell) { return count_ones(cell.volume()) == 1; }
  BITFOLD_FN static CellBits of(Xyz cell) {
    return {lowest_one(cell.x), lowest_one(cell.x * cell.y), lowest_one(cell.volume())};
  }

  [[nodiscard]] BITFOLD_FN Xyz place(unsigned index) const {
    return {index & low_ones(x_end), (index & low_ones(y_end)) >> x_end, (index & low_ones(z_end)) >> y_end};
  }
};

/// Prediction on strands that hold such cells one after the other.
template <class Word, class Warp>
struct CellSweeps {
  BITFOLD_FN static void difference(Strands<Word, Warp>& strands, CellBits cell) {
    difference_along<0>(strands, 0, cell.x_end);
    BITFOLD_NO_UNROLL
    for (unsigned first = cell.x_end; first < cell.z_end;) {
      const unsigned end = first < cell.y_end ? cell.y_end : cell.z_end;
      with_stride(first,
                  [&](auto stride) BITFOLD_INLINED { difference_along<stride()>(strands, first, end); });
      first = end;
    }
  }

  BITFOLD_FN static void accumulate(Strands<Word, Warp>& strands, CellBits cell) {
    BITFOLD_NO_UNROLL
    for (unsigned end = cell.z_end; end > cell.x_end;) {
      const unsigned first = end > cell.y_end ? cell.y_end : cell.x_end;
      with_stride(first,
                  [&](auto stride) BITFOLD_INLINED { accumulate_along<stride()>(strands, first, end); });
      end = first;
    }
    accumulate_along<0>(strands, 0, cell.x_end);
  }

 private:
  using Row = typename Warp::template Lanes<Word>;
  static constexpr unsigned kStrandBits = 5;

  template <class F>
  BITFOLD_FN static void with_stride(unsigned first_bit, F f) {
    with_constant<0, kStrandBits>(lesser(first_bit, unsigned{kStrandBits}), f);
  }

  /// The bits of a lane's number that lie below this bit of an index.
  BITFOLD_FN static unsigned lane_bits(unsigned bit) { return low_ones(bit) >> kStrandBits; }

  // An axis is bits [first, end) of the index, and is swept where all lower bits are 0. `StrideLog2` is
  // `first`, or 5 for an axis that runs through the lanes alone.
  template <unsigned StrideLog2>
  BITFOLD_FN static void difference_along(Strands<Word, Warp>& strands, unsigned first, unsigned end) {
    constexpr unsigned kStride = 1U << StrideLog2;
    const unsigned below = lane_bits(first);
    Row before{};
    if (end > kStrandBits)
      before =
          Warp::pick_each(strands[kStrandValues - kStride], [&](unsigned lane) { return lane - below - 1; });
    BITFOLD_UNROLL
    for (unsigned i = kStrandValues - kStride; i > 0; i -= kStride) {
      if (follows(i, end)) Warp::each([&](unsigned lane) { strands[i][lane] -= strands[i - kStride][lane]; });
    }
    Warp::each([&](unsigned lane) {
      strands[0][lane] -= (lane & below) == 0 && (lane & lane_bits(end)) != 0 ? before[lane] : 0;
    });
  }

  template <unsigned StrideLog2>
  BITFOLD_FN static void accumulate_along(Strands<Word, Warp>& strands, unsigned first, unsigned end) {
    constexpr unsigned kStride = 1U << StrideLog2;
    BITFOLD_UNROLL
    for (unsigned i = kStride; i < kStrandValues; i += kStride) {
      if (follows(i, end)) Warp::each([&](unsigned lane) { strands[i][lane] += strands[i - kStride][lane]; });
    }
    if (end <= kStrandBits) return;
    const unsigned below = lane_bits(first);
    Row total = strands[kStrandValues - kStride];
    BITFOLD_NO_UNROLL
    for (unsigned distance = below + 1; distance <= lane_bits(end); distance *= 2) {
      const Row other = Warp::pick_each(total, [&](unsigned lane) { return lane - distance; });
      Warp::each([&](unsigned lane) {
        total[lane] += (lane & below) == 0 && (lane & lane_bits(end)) >= distance ? other[lane] : 0;
      });
    }
    Warp::each([&](unsigned lane) { total[lane] -= strands[kStrandValues - kStride][lane]; });
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kStrandValues; i += kStride)
      Warp::each([&](unsigned lane) { strands[i][lane] += total[lane]; });
  }

  /// Whether word i has another before it on the axis. Only its lowest bit counts, so few tests are made.
  BITFOLD_FN static bool follows(unsigned i, unsigned end) { return (i & (0 - i)) <= low_ones(end); }
};

}  // namespace bitfold

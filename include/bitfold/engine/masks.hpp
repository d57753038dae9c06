// Sets of places in a tile, and their coded form.
#pragma once

#include "bitfold/engine/tile.hpp"

namespace bitfold {

/// No coded mask is longer, with the word for its fields.
inline constexpr unsigned kMostMaskWords = kLanes + 1;

template <class Tile>
struct Masks {
  using Warp = typename Tile::StepWarp;
  using Mask = typename Tile::Mask;

  BITFOLD_FN static bool any(const Mask& mask) {
    return Warp::ballot([&](unsigned lane) { return mask[lane] != 0; }) != 0;
  }
  BITFOLD_FN static Mask both(const Mask& a, const Mask& b) {
    return Warp::lanes([&](unsigned lane) { return a[lane] & b[lane]; });
  }
  BITFOLD_FN static Mask either(const Mask& a, const Mask& b) {
    return Warp::lanes([&](unsigned lane) { return a[lane] | b[lane]; });
  }
  BITFOLD_FN static Mask without(const Mask& a, const Mask& b) {
    return Warp::lanes([&](unsigned lane) { return a[lane] & ~b[lane]; });
  }
  BITFOLD_FN static Mask counts(const Mask& mask) {
    return Warp::lanes([&](unsigned lane) { return count_ones_in_lane(mask[lane]); });
  }

  /// Swaps rows and lanes. The result has place i in bit i % 32 of lane i / 32, as a bitmap does, and back.
  BITFOLD_FN static Mask transposed(Mask mask) {
    BITFOLD_UNROLL
    BITFOLD_HOST_PRAGMA("GCC unroll 5")
    for (unsigned step = 0; step < kLanesLog2; ++step) {
      const unsigned distance = 1U << step;
      const std::uint32_t low = ~0U / ((1U << distance) + 1);
      const Mask other = Warp::across(mask, distance);
      mask = Warp::lanes([&](unsigned lane) {
        return (lane & distance) == 0 ? (mask[lane] & low) | (other[lane] << distance & ~low)
                                      : (mask[lane] & ~low) | (other[lane] >> distance & low);
      });
    }
    return mask;
  }

  /// Stores the smallest of: a list of the places, a list of the corners of their regions, and all bits.
  BITFOLD_FN static void push(Tile& tile, const Mask& mask) {
    tile.has_mask = true;
    const Mask corners = corners_of(mask, tile.shape);
    const unsigned place_bits = list_bits(mask);
    const unsigned corner_bits = list_bits(corners);
    if (lesser(place_bits, corner_bits) >= kTileValues) {
      if (std::uint32_t* out = tile.record.push(kLanes))
        Warp::each([&](unsigned lane) { out[lane] = mask[lane]; });
      tile.record.push_field(kAllBits, kFormBits);
      return;
    }
    const bool by_corners = corner_bits < place_bits;
    push_list(tile, Warp::lanes([&](unsigned lane) { return by_corners ? corners[lane] : mask[lane]; }));
    tile.record.push_field(by_corners ? kCorners : kPlaces, kFormBits);
  }

  BITFOLD_FN static Mask pop(Tile& tile) {
    const std::uint32_t form = tile.record.pop_field(kFormBits);
    if (form == kAllBits) {
      const auto in = tile.record.pop(kLanes);
      return Warp::lanes([&](unsigned lane) { return in[lane]; });
    }
    tile.record.require(form == kPlaces || form == kCorners);
    const Mask listed = pop_list(tile);
    return form == kCorners ? regions_of(listed, tile.shape) : listed;
  }

 private:
  using Bits = Record<typename Tile::Warp>;
  static constexpr std::uint32_t kPlaces = 0;
  static constexpr std::uint32_t kCorners = 1;
  static constexpr std::uint32_t kAllBits = 2;
  static constexpr unsigned kFormBits = 2;
  static constexpr unsigned kCountWidthBits = 3;
  static constexpr unsigned kRowBits = 5;
  /// Lists go so many rows of each lane at a time. A loop for each lane would often be mispredicted.
  static constexpr unsigned kTurnRows = 32 / kRowBits;

  /// One axis of the tile as it runs through the rows of a lane.
  struct RowAxis {
    unsigned stride;
    std::uint32_t followers;  ///< The rows that have another before them on this axis.

    BITFOLD_FN RowAxis(unsigned first_bit, unsigned bit_count)
        : stride(1U << lesser(first_bit, kRowBits - 1)) {
      const unsigned axis_bits = low_ones(bit_count) << first_bit;
      followers = Warp::ballot([&](unsigned row) { return (row & axis_bits) != 0; });
    }
    [[nodiscard]] BITFOLD_FN std::uint32_t previous(std::uint32_t rows) const {
      return rows << stride & followers;
    }
    [[nodiscard]] BITFOLD_FN std::uint32_t difference(std::uint32_t rows) const {
      return rows ^ previous(rows);
    }
    [[nodiscard]] BITFOLD_FN std::uint32_t accumulate(std::uint32_t rows) const {
      std::uint32_t reached = followers;
      // A fixed count lets a CPU vectorise over lanes. Nothing is left of `reached` by the time it wraps.
      for (unsigned step = 0; step < kRowBits; ++step) {
        const unsigned distance = (stride << step) % kRows;
        rows ^= rows << distance & reached;
        reached &= reached << distance;
      }
      return rows;
    }
  };

  struct RowAxes {
    RowAxis x, y, z;
    BITFOLD_FN explicit RowAxes(TileShape shape)
        : x(0, shape.x_log2 - kLanesLog2),
          y(shape.x_log2 - kLanesLog2, shape.y_log2),
          z(shape.x_log2 - kLanesLog2 + shape.y_log2, shape.z_log2()) {}
  };

  /// Lorenzo differences modulo 2: of a coast line, only the corners are left.
  BITFOLD_FN static Mask corners_of(const Mask& mask, TileShape shape) {
    const RowAxes axes(shape);
    const Mask left = Warp::previous(mask, axes.x.previous(Warp::pick(mask, kLanes - 1)));
    return Warp::lanes(
        [&](unsigned lane) { return axes.z.difference(axes.y.difference(mask[lane] ^ left[lane])); });
  }

  BITFOLD_FN static Mask regions_of(const Mask& corners, TileShape shape) {
    const RowAxes axes(shape);
    const Mask rows = Warp::inclusive_scan(corners, [](std::uint32_t a, std::uint32_t b) { return a ^ b; });
    const std::uint32_t carry = axes.x.previous(axes.x.accumulate(Warp::pick(rows, kLanes - 1)));
    return Warp::lanes(
        [&](unsigned lane) { return axes.z.accumulate(axes.y.accumulate(rows[lane] ^ carry)); });
  }

  BITFOLD_FN static unsigned list_bits(const Mask& mask) {
    const Mask count = counts(mask);
    return kLanes * bit_length(Warp::max(count)) + kRowBits * Warp::sum(count);
  }

  BITFOLD_FN static void push_list(Tile& tile, Mask mask) {
    const Mask count = counts(mask);
    const Mask start = Warp::exclusive_sum(count);
    const unsigned most = Warp::max(count);
    if (std::uint32_t* out = tile.record.push_bits(kRowBits * Warp::sum(count))) {
      BITFOLD_NO_UNROLL
      for (unsigned done = 0; done < most; done += kTurnRows) {
        Mask rows{};
        BITFOLD_NO_UNROLL
        for (unsigned i = 0; i < lesser(most - done, unsigned{kTurnRows}); ++i) {
          Warp::each([&](unsigned lane) {
            rows[lane] |= lowest_one_in_lane(mask[lane]) << kRowBits * i;
            mask[lane] &= mask[lane] - 1;
          });
        }
        Warp::each_of(Warp::ballot([&](unsigned lane) { return rows[lane] != 0; }), [&](unsigned lane) {
          Bits::put_bits(out, kRowBits * (start[lane] + done), rows[lane]);
        });
      }
    }
    const unsigned count_width = bit_length(most);
    if (std::uint32_t* out = tile.record.push_bits(kLanes * count_width)) {
      Warp::put_in_turn(out, count, ~0U, count_width);
    }
    tile.record.push_field(count_width, kCountWidthBits);
  }

  BITFOLD_FN static Mask pop_list(Tile& tile) {
    const unsigned count_width = tile.record.pop_field(kCountWidthBits);
    const Mask count = Warp::get_in_turn(tile.record.pop_bits(kLanes * count_width), ~0U, count_width);
    const Mask start = Warp::exclusive_sum(count);
    const unsigned most = Warp::max(count);
    const auto in = tile.record.pop_bits(kRowBits * Warp::sum(count));
    Mask mask{};
    BITFOLD_NO_UNROLL
    for (unsigned done = 0; done < most; done += kTurnRows) {
      Mask rows{};
      Warp::each_of(Warp::ballot([&](unsigned lane) { return count[lane] > done; }), [&](unsigned lane) {
        rows[lane] = Bits::get_bits(in, kRowBits * (start[lane] + done), kRowBits * kTurnRows);
      });
      BITFOLD_NO_UNROLL
      for (unsigned i = done; i < lesser(most, done + kTurnRows); ++i) {
        Warp::each([&](unsigned lane) {
          mask[lane] |= (i < count[lane] ? 1U : 0U) << rows[lane] % kRows;
          rows[lane] >>= kRowBits;
        });
      }
    }
    return mask;
  }
};

}  // namespace bitfold

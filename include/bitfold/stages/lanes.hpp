// lanes: unsigned words, all at the width of the tile's widest, in the FastLanes layout as Vortex stores it.
//
// For a type of T bits, the tile is 1024 / T interleaved bit strings of T values each. Every string moves
// through its words at the same pace, so no lane ever branches apart from the others.
#pragma once

#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct FastLanes : StageDefaults {
  static constexpr unsigned kId = 5;
  static constexpr std::string_view kName = "lanes";
  static constexpr Flow kGives = Flow::nothing;

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    pad_with(tile, 0);
    const unsigned width = bit_length(fold_words(tile, [](Word word) { return word; }, BitOr{}));
    // Words as wide as their type never fit, since the record would be no smaller than the raw tile.
    std::uint32_t* out = tile.record.push(kLanes * width);
    if (out != nullptr && width > 0) {
      with_unsigned_storage<Word>(
          tile.type, [&](auto element) { Strings<decltype(element), Tile>::pack(tile, width, out); });
    }
    tile.record.push_field(width, kWidthBits);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    unsigned width = tile.record.pop_field(kWidthBits);
    if (!tile.record.require(width <= 8U << element_bytes_log2(tile.type))) width = 0;
    const std::uint32_t* in = tile.record.pop(kLanes * width);
    tile.set(0);
    with_unsigned_storage<typename Tile::Word>(
        tile.type, [&](auto element) { Strings<decltype(element), Tile>::unpack(tile, width, in); });
  }

 private:
  static constexpr unsigned kWidthBits = 7;

  /// Each lane of the tile holds whole strings, or half of one for 64 bits. Strings move in units of their
  /// type, or of 32 bits if that is less.
  template <class Element, class Tile>
  struct Strings {
    using Word = typename Tile::Word;
    using Warp = typename Tile::Warp;
    using Unit = std::conditional_t<sizeof(Element) == 8, std::uint32_t, Element>;
    struct __attribute__((may_alias)) Slot {
      Unit bits;
    };
    static constexpr unsigned kUnitBits = kBitsOf<Unit>;
    static constexpr unsigned kLaneStrings = 32 / kUnitBits;

    /// Value i of string s is place 128 (i % 8) + 16 O[i / 8] + s, where O is 0, 4, 2, 6, 1, 5, 3, 7.
    BITFOLD_FN static constexpr unsigned row_of(unsigned string, unsigned i) {
      return 4 * (i % 8) + i / 8 % 2 * 2 + i / 16 + string;
    }

    BITFOLD_FN static std::size_t unit_at(unsigned string, unsigned unit, unsigned lane, unsigned width) {
      if constexpr (sizeof(Element) == 8) {
        const unsigned half_word = lane / 16 * width + unit;
        return half_word / 2 * kLanes + lane % 16 * 2 + half_word % 2;
      }
      return std::size_t{unit * kLaneStrings + string} * kLanes + lane;
    }

    BITFOLD_FN static void pack(Tile& tile, unsigned width, std::uint32_t* payload) {
      BITFOLD_UNROLL
      for (unsigned string = 0; string < kLaneStrings; ++string) {
        auto held = Warp::lanes([](unsigned) { return 0U; });
        unsigned used = 0;
        unsigned unit = 0;
        const auto put = [&](unsigned row, unsigned shift, unsigned count) {
          const auto bits = Warp::lanes(
              [&](unsigned lane) { return static_cast<std::uint32_t>(tile.at(row, lane) >> shift); });
          held = Warp::lanes([&](unsigned lane) { return held[lane] | bits[lane] << used; });
          if (used + count >= kUnitBits) {
            Warp::each([&](unsigned lane) {
              reinterpret_cast<Slot*>(payload)[unit_at(string, unit, lane, width)].bits =
                  static_cast<Unit>(held[lane]);
            });
            held = Warp::lanes([&](unsigned lane) { return bits[lane] >> 1 >> (kUnitBits - 1 - used); });
            ++unit;
          }
          used = (used + count) % kUnitBits;
        };
        BITFOLD_UNROLL
        for (unsigned i = 0; i < kUnitBits; ++i) {
          put(row_of(string, i), 0, lesser(width, 32U));
          if constexpr (sizeof(Element) == 8) {
            if (width > 32) put(row_of(string, i), 32, width - 32);
          }
        }
      }
    }

    BITFOLD_FN static void unpack(Tile& tile, unsigned width, const std::uint32_t* payload) {
      const auto* slots = reinterpret_cast<const Slot*>(payload);
      BITFOLD_UNROLL
      for (unsigned string = 0; string < kLaneStrings; ++string) {
        const auto get = [&](unsigned bit, unsigned count) {
          return Warp::lanes([&](unsigned lane) {
            const std::uint32_t low = slots[unit_at(string, bit / kUnitBits, lane, width)].bits;
            const std::uint32_t high = slots[unit_at(string, bit / kUnitBits + 1, lane, width)].bits;
            return (low >> bit % kUnitBits | high << 1 << (kUnitBits - 1 - bit % kUnitBits)) &
                   low_ones(count);
          });
        };
        BITFOLD_UNROLL
        for (unsigned i = 0; i < kUnitBits; ++i) {
          const auto low = get(i * width, lesser(width, 32U));
          Warp::each([&](unsigned lane) { tile.at(row_of(string, i), lane) = low[lane]; });
          if constexpr (sizeof(Element) == 8) {
            if (width <= 32) continue;
            const auto high = get(i * width + 32, width - 32);
            Warp::each([&](unsigned lane) { tile.at(row_of(string, i), lane) |= Word{high[lane]} << 32; });
          }
        }
      }
    }
  };
};

}  // namespace bitfold

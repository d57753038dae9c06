// lanes: unsigned words, all at the width of the tile's widest, in the FastLanes layout as Vortex stores it.
//
// For a type of T bits, the tile is 1024 / T interleaved bit strings of T values each. Every string moves
// through its words at the same pace, so no lane ever branches apart from the others. That layout cannot be
// cut short, so a line of fewer than 1024 words is one plain bit string instead.
#pragma once

#include "bitfold/engine/bit_string.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/strands.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct FastLanes : StageDefaults {
  static constexpr unsigned kId = 5;
  static constexpr std::string_view kName = "lanes";
  static constexpr std::string_view kSummary = "Packs unsigned values at one width, in the FastLanes layout";
  static constexpr Flow kGives = Flow::nothing;

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    pad_with(tile, 0);
    const unsigned width = widest_word(tile);
    if (BITFOLD_RARELY(tile.length() < kTileValues)) {
      BitString<Tile>::push(tile, width);
    } else {
      with_unsigned_storage<typename Tile::Word>(
          tile.type, [&](auto element) BITFOLD_INLINED { Strings<decltype(element)>::push(tile, width); });
    }
    tile.record.push_field(width, kWidthBits);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    const bool is_short = tile.length() < kTileValues;
    unsigned width = tile.record.pop_field(kWidthBits);
    if (!tile.record.require(width <= (is_short ? kBitsOf<Word> : 8U << element_bytes_log2(tile.type))))
      width = 0;
    if (BITFOLD_RARELY(is_short)) return BitString<Tile>::pop(tile, width);
    const auto in = tile.record.pop(kLanes * width);
    with_unsigned_storage<Word>(tile.type, [&](auto element) BITFOLD_INLINED {
      if constexpr (Tile::kIsPoint) {
        tile.each_place(kTileValues, [&](Word& word, unsigned place) {
          word = value_at<decltype(element)>(in, width, place);
        });
      } else {
        Strings<decltype(element)>::unpack(tile, width, in);
      }
    });
  }

  /// Which value of string 0 a place is.
  BITFOLD_FN static constexpr unsigned index_in_string(unsigned place) {
    return 8 * eighth(place % 128 / 16) + place / 128;
  }

  /// One value, from no words but the payload's.
  template <class Element, class In>
  BITFOLD_FN static Element value_at(In payload, unsigned width, unsigned place) {
    constexpr unsigned kBits = kBitsOf<Element>;
    const unsigned string = place % (kTileValues / kBits);
    const unsigned bit = index_in_string(place - string) * width;
    if constexpr (kBits == 64) {
      const auto half = [&](unsigned i) { return payload[Strings<Element>::word_at(i, string)]; };
      const std::uint64_t low = bits_at<32>(half, bit, lesser(width, 32U));
      return low | std::uint64_t{bits_at<32>(half, bit + 32, greater(width, 32U) - 32)} << 32;
    } else {
      const auto unit = [&](unsigned i) {
        return static_cast<Element>(payload[i * kLanes + string * kBits / 32] >> string * kBits % 32);
      };
      return static_cast<Element>(bits_at<kBits>(unit, bit, width));
    }
  }

 private:
  static constexpr unsigned kWidthBits = 7;

  /// 0, 4, 2, 6, 1, 5, 3, 7, which is its own inverse. Value i of string s is place
  /// 128 (i % 8) + 16 eighth(i / 8) + s.
  BITFOLD_FN static constexpr unsigned eighth(unsigned i) { return 0x73516240 >> 4 * i & 7; }

  template <unsigned UnitBits, class Unit>
  BITFOLD_FN static std::uint32_t bits_at(Unit unit, unsigned bit, unsigned count) {
    if (count == 0) return 0;
    const std::uint64_t high = unit((bit + count - 1) / UnitBits);
    return static_cast<std::uint32_t>((high << UnitBits | unit(bit / UnitBits)) >> bit % UnitBits) &
           low_ones(count);
  }

  /// A lane works on 32 bits: one string, two or four narrow ones side by side, or half of one of 64 bits.
  template <class Element>
  struct Strings {
    static constexpr bool kIsNarrow = sizeof(Element) < 4;
    static constexpr bool kIsWide = sizeof(Element) == 8;
    static constexpr unsigned kUnitBits = lesser(kBitsOf<Element>, 32U);

    /// The row, or row of bundles, that holds value i of the lanes' strings.
    BITFOLD_FN static constexpr unsigned row_of(unsigned i) {
      return (128 * (i % 8) + 16 * eighth(i / 8)) * kUnitBits / kTileValues;
    }

    /// The low `count` bits of each string's unit.
    BITFOLD_FN static std::uint32_t low_bits(unsigned count) {
      constexpr std::uint32_t kEach = ~0U / (~0U >> (32 - kUnitBits));
      return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1) * kEach;
    }

    /// Where half `half` of a 64-bit string lies.
    BITFOLD_FN static unsigned word_at(unsigned half, unsigned string) {
      return half / 2 * kLanes + string * 2 + half % 2;
    }

    /// As a `size_t`, which cannot wrap, so that a CPU's loop over the lanes vectorises.
    BITFOLD_FN static std::size_t word_at(unsigned unit, unsigned lane, unsigned width) {
      if constexpr (!kIsWide) return std::size_t{unit} * kLanes + lane;
      const unsigned first = lane / 16 * width;
      return unit / 2 * kLanes + (unit % 2 == 0 ? word_at(first, lane % 16) : word_at(first + 1, lane % 16));
    }

    /// Calls f(lane, at), where at(unit) is the word that holds that unit of the lane's. On a CPU, each half
    /// of the wide strings has a loop of its own, in which those words are evenly spaced.
    template <class Warp, class F>
    BITFOLD_FN static void each_lane(unsigned width, F f) {
      if constexpr (kIsWide && !kHasRealLanes<Warp>) {
        for (unsigned half = 0; half < 2; ++half) {
          BITFOLD_HOST_PRAGMA("GCC ivdep")
          BITFOLD_HOST_PRAGMA("GCC unroll 1")
          for (std::size_t string = 0; string < kLanes / 2; ++string) {
            f(kLanes / 2 * half + string,
              [&](unsigned unit) { return word_at(half * width + unit, 0) + 2 * string; });
          }
        }
      } else {
        Warp::each_apart([&](unsigned lane) BITFOLD_INLINED {
          f(lane, [&](unsigned unit) { return word_at(unit, lane, width); });
        });
      }
    }

    template <class Tile>
    BITFOLD_FN static void push(Tile& tile, unsigned width) {
      using Warp = typename Tile::Warp;
      typename Tile::template Bundles<std::conditional_t<kIsNarrow, Element, std::uint8_t>> bundles;
      if constexpr (kIsNarrow) {
        bundles = tile.template bundles<Element>();
      } else {
        tile.arrange_by_rows();
      }
      // Words as wide as their type never fit, since the record would be no smaller than the raw tile.
      std::uint32_t* payload = tile.record.push(kLanes * width);
      if (payload == nullptr) return;
      with_width<Tile>(width, [&](auto known_width) BITFOLD_INLINED {
        auto held = Warp::lanes([](unsigned) { return 0U; });
        for_each_part(
            known_width, [&](unsigned row, unsigned shift, unsigned count, unsigned bit) BITFOLD_INLINED {
              const auto bits = Warp::lanes([&](unsigned lane) {
                if constexpr (kIsNarrow) return bundles[row][lane];
                return static_cast<std::uint32_t>(tile.at(row, lane) >> shift);
              });
              const unsigned used = bit % kUnitBits;
              const std::uint32_t spilled = kIsNarrow && used + count > kUnitBits ? low_bits(used) : 0;
              held = Warp::lanes([&](unsigned lane) { return held[lane] + (bits[lane] << used & ~spilled); });
              if (used + count < kUnitBits) return;
              each_lane<Warp>(known_width,
                              [&](auto lane, auto at) { payload[at(bit / kUnitBits)] = held[lane]; });
              held = Warp::lanes([&](unsigned lane) {
                return kIsNarrow ? bits[lane] >> (kUnitBits - used) & spilled : shifted_out(bits[lane], used);
              });
            });
      });
    }

    template <class Tile>
    BITFOLD_FN static void unpack(Tile& tile, unsigned width, const std::uint32_t* payload) {
      using Warp = typename Tile::Warp;
      typename Tile::template Bundles<std::conditional_t<kIsNarrow, Element, std::uint8_t>> bundles;
      tile.discard();
      with_width<Tile>(width, [&](auto known_width) BITFOLD_INLINED {
        if constexpr (kIsWide && kHasRealLanes<Warp> && std::is_integral_v<decltype(known_width)>)
          return unpack_long(tile, width, payload);
        for_each_part(
            known_width, [&](unsigned row, unsigned shift, unsigned count, unsigned bit) BITFOLD_INLINED {
              const unsigned used = bit % kUnitBits;
              const auto put = [&](auto bits_for) BITFOLD_INLINED {
                each_lane<Warp>(known_width, [&](auto lane, auto at) BITFOLD_INLINED {
                  const std::uint32_t bits = bits_for(payload[at(bit / kUnitBits)], at);
                  if constexpr (kIsNarrow) {
                    bundles[row][lane] = bits;
                  } else {
                    auto& word = tile.at(row, lane);
                    word = (shift > 0 ? word : 0) | typename Tile::Word{bits} << shift;
                  }
                });
              };
              const std::uint32_t mask = low_bits(count);
              constexpr bool kIsKnown = !std::is_integral_v<decltype(known_width)>;
              if (kIsKnown && !kIsNarrow && count == 8 && used % 8 == 0)
                return put([=](std::uint32_t low, auto) { return with_low_byte(0U, low, used / 8); });
              if ((kIsKnown || !Tile::kWantsConstantWidths) && used + count <= kUnitBits)
                return put([=](std::uint32_t low, auto) { return low >> used & mask; });
              put([=](std::uint32_t low, auto at) BITFOLD_INLINED {
                const std::uint32_t high = payload[at(bit / kUnitBits + 1)];
                if constexpr (!kIsNarrow) return funnel_right(low, high, used) & mask;
                const std::uint32_t left = low_bits(kUnitBits - used);
                return ((low >> used & left) | (high << (kUnitBits - used) % 32 & ~left)) & mask;
              });
            });
      });
      if constexpr (kIsNarrow) tile.template set_bundles<Element>(bundles);
    }

    /// Values of over 32 bits, for a GPU. Finding both parts of one together takes a quarter of the work.
    template <class Tile>
    BITFOLD_FN static void unpack_long(Tile& tile, unsigned width, const std::uint32_t* payload) {
      const unsigned lane = Tile::Warp::lane();
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kUnitBits; ++i) {
        const unsigned bit = (lane / 16 * kUnitBits + i) * width;
        const std::uint32_t* pair = payload + word_at(bit / 64 * 2, lane % 16);
        const unsigned half = bit / 32 % 2;
        const std::uint32_t middle = pair[1 + half * (kLanes - 1)];
        const std::uint64_t high = funnel_right(middle, pair[half + kLanes], bit) & low_ones(width - 32);
        tile.at(row_of(i), lane) = high << 32 | funnel_right(pair[half], middle, bit);
      }
    }

    /// A width that the compiler knows takes a fifth of the instructions.
    template <class Tile, class F>
    BITFOLD_FN static void with_width(unsigned width, F f) {
      if constexpr (Tile::kWantsConstantWidths && (!kIsNarrow || Tile::kCanTie)) {
        if (!kIsWide || width <= kUnitBits) return with_any_constant<0, kUnitBits>(width, f);
      }
      f(width);
    }

    /// Calls f(row, first bit in the word, bit count, first bit in the string) for each part of up to 32
    /// bits.
    template <class F>
    BITFOLD_FN static void for_each_part(unsigned width, F f) {
      if (kIsWide && width > 32) {
        BITFOLD_UNROLL
        for (unsigned i = 0; i < kUnitBits; ++i) {
          f(row_of(i), 0, 32, i * width);
          f(row_of(i), kIsWide ? 32 : 0, width - 32, i * width + 32);
        }
      } else {
        BITFOLD_UNROLL
        for (unsigned i = 0; i < kUnitBits; ++i) f(row_of(i), 0, width, i * width);
      }
    }
  };
};

}  // namespace bitfold

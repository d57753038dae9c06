// The first words of a tile one after the other, all at one width. It wastes no bit on a short line.
#pragma once

#include "bitfold/engine/strands.hpp"

namespace bitfold {

template <class Tile>
struct BitString {
  using Word = typename Tile::Word;
  using Warp = typename Tile::Warp;
  using Bits = Record<Warp>;

  BITFOLD_FN static unsigned word_count(const Tile& tile, unsigned width) {
    return divide_up(tile.length() * width, 32);
  }

  /// As a word and a bit from there. A row fills whole words, so a GPU's lane has the same bit in all.
  BITFOLD_FN static std::array<unsigned, 2> start_of(unsigned place, unsigned width) {
    if constexpr (kHasRealLanes<Warp>) return {place / kLanes * width, Warp::lane() * width};
    return {0, place * width};
  }

  /// The words must fit the width.
  BITFOLD_FN static void pack(Tile& tile, unsigned width, std::uint32_t* out) {
    if constexpr (requires { tile.pack_string(width, out); }) {
      tile.pack_string(width, out);
    } else {
      pack_at_once(tile, width, out);
    }
  }

  BITFOLD_FN static void pack_at_once(Tile& tile, unsigned width, std::uint32_t* out) {
    const unsigned count = word_count(tile, width);
    BITFOLD_NO_UNROLL
    for (unsigned first = 0; first < count; first += kLanes) {
      Warp::each([&](unsigned lane) {
        if (first + lane < count) out[first + lane] = 0;
      });
    }
    Warp::sync();
    tile.each_place(width > 0 ? tile.length() : 0, [out, width](const Word& word, unsigned place) {
      const auto [row_start, bit] = start_of(place, width);
      Bits::put_bits(out + row_start, bit, static_cast<std::uint32_t>(word));
      if constexpr (sizeof(Word) == 8) {
        if (width > 32) Bits::put_bits(out + row_start + 1, bit, static_cast<std::uint32_t>(word >> 32));
      }
    });
  }

  /// Places past the string become 0.
  template <class In>
  BITFOLD_FN static void unpack(Tile& tile, unsigned width, In in) {
    if constexpr (requires { tile.unpack_string(width, in); }) return tile.unpack_string(width, in);
    tile.discard();
    tile.map([](Word) { return Word{0}; });
    tile.each_place(tile.length(), [in, width](Word& word, unsigned place) {
      const auto [row_start, bit] = start_of(place, width);
      word = Bits::template get_word<Word>(in + row_start, bit, width);
    });
  }

  BITFOLD_FN static void push(Tile& tile, unsigned width) {
    tile.arrange_by_rows();
    if (std::uint32_t* out = tile.record.push(word_count(tile, width))) pack(tile, width, out);
  }

  BITFOLD_FN static void pop(Tile& tile, unsigned width) {
    unpack(tile, width, tile.record.pop(word_count(tile, width)));
  }
};

}  // namespace bitfold

// gaps: each word minus the one before it, modulo the power of two above the tile's widest. So where one
// sorted list ends and the next begins, the step back is no wider than an id, and no word needs a sign.
#pragma once

#include "bitfold/stages/delta.hpp"

namespace bitfold {

struct Gaps : StageDefaults {
  static constexpr unsigned kId = 22;
  static constexpr std::string_view kName = "gaps";
  static constexpr std::string_view kSummary = "Subtracts the value before, modulo a power of two above all";
  static constexpr bool kDecodesPoints = false;

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    pad_with(tile, tile.first());
    const unsigned width = greater(widest_word(tile), 1U);
    Delta::encode(tile, 0);
    keep_low_bits(tile, width);
    tile.record.push_field(width - 1, kWidthBits<Tile>);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    const unsigned width = tile.record.pop_field(kWidthBits<Tile>) + 1;
    Delta::decode(tile, 0);
    keep_low_bits(tile, width);
  }

 private:
  template <class Tile>
  static constexpr unsigned kWidthBits = sizeof(typename Tile::Word) == 8 ? 6 : 5;

  template <class Tile>
  BITFOLD_FN static void keep_low_bits(Tile& tile, unsigned width) {
    using Word = typename Tile::Word;
    tile.map([bits = ~Word{0} >> (kBitsOf<Word> - width)](Word word) { return word & bits; });
  }
};

}  // namespace bitfold

// raw: unsigned words as they are, in the fewest of 1, 2, 4 or 8 bytes that hold the tile's widest.
#pragma once

#include "bitfold/engine/bit_string.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct Raw : StageDefaults {
  static constexpr unsigned kId = 13;
  static constexpr std::string_view kName = "raw";
  static constexpr std::string_view kSummary = "Stores unsigned values in the fewest of 1, 2, 4 or 8 bytes";
  static constexpr Flow kGives = Flow::nothing;

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    pad_with(tile, 0);
    const unsigned bytes_log2 = bit_length((greater(widest_word(tile), 1U) - 1) / 8);
    BitString<Tile>::push(tile, 8 << bytes_log2);
    tile.record.push_field(bytes_log2, 2);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    const unsigned width = 8 << tile.record.pop_field(2);
    BitString<Tile>::pop(tile, tile.record.require(width <= kBitsOf<typename Tile::Word>) ? width : 0);
  }
};

}  // namespace bitfold

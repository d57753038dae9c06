// delta: each word minus the one before it along x.
#pragma once

#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct Delta : StageDefaults {
  static constexpr unsigned kId = 8;
  static constexpr std::string_view kName = "delta";
  static constexpr std::string_view kSummary = "Subtracts the value before along x";
  static constexpr bool kDecodesPoints = false;

  /// Word 0 has no difference, and takes word 1's. So `delta | for | lanes` packs a sequence to no bits.
  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    const auto first_difference = leading_word(tile, 1) - leading_word(tile, 0);
    tile.difference_x(true);
    tile.record.push_number(tile.exchange_first(first_difference));
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    tile.exchange_first(tile.record.template pop_number<typename Tile::Word>());
    tile.accumulate_x(true);
  }
};

}  // namespace bitfold

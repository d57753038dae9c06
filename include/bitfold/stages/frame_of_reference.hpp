// for: each word minus the tile's least.
#pragma once

#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct FrameOfReference : StageDefaults {
  static constexpr unsigned kId = 6;
  static constexpr std::string_view kName = "for";
  static constexpr std::string_view kSummary = "Subtracts the tile's least value";

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    const auto reference = least_word(tile);
    add_to_words(tile, 0 - reference);
    tile.record.push_number(reference);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    const auto reference = tile.record.template pop_number<typename Tile::Word>();
    if (tile.keeps_reference) {
      tile.reference = reference;
    } else {
      add_to_words(tile, reference);
    }
  }
};

}  // namespace bitfold

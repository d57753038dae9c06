// for: each word minus the tile's least.
#pragma once

#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct FrameOfReference : StageDefaults {
  static constexpr unsigned kId = 6;
  static constexpr std::string_view kName = "for";

  /// Words are compared by their distance from the first, so the stage need not know if they have a sign.
  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    using Distance = std::make_signed_t<Word>;
    const Word first = tile.first();
    pad_with(tile, first);
    const Word reference =
        first + fold_words(
                    tile, [first](Word word) { return static_cast<Distance>(word - first); },
                    [](Distance a, Distance b) { return lesser(a, b); });
    tile.map([reference](Word word) { return word - reference; });
    tile.record.push_number(reference);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    const auto reference = tile.record.template pop_number<Word>();
    tile.map([reference](Word word) { return word + reference; });
  }
};

}  // namespace bitfold

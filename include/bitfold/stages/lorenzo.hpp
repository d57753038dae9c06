// lorenzo: each word minus its prediction from the neighbours before it in the tile.
#pragma once

#include "bitfold/engine/stage.hpp"

namespace bitfold {

struct Lorenzo : StageDefaults {
  static constexpr unsigned kId = 3;
  static constexpr std::string_view kName = "lorenzo";
  static constexpr Flow kTakes = Flow::words;
  static constexpr Flow kGives = Flow::words;

  /// Each axis that is differenced doubles the variance of rounding noise, so at loose bounds `outer`,
  /// which differences along x in the first line only, can be the better predictor.
  static constexpr std::array<std::string_view, 2> kAxes{"all", "outer"};
  static constexpr std::array<Parameter, 1> kParameters{{{"axes", 0, kAxes}}};

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    tile.difference_yz();
    tile.difference_x(settings == kAllAxes);
    // Word 0 has no prediction. Left in place, it would widen its group.
    const Word origin = tile.exchange_first(0);
    const Word biased = origin + kShortOriginBias;
    const bool is_short = biased >> kShortOriginBits == 0;
    if (is_short) {
      tile.record.push_field(static_cast<std::uint32_t>(biased), kShortOriginBits);
    } else {
      tile.record.push_word(origin);
    }
    tile.record.push_field(is_short, 1);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    const bool is_short = tile.record.pop_field(1) != 0;
    tile.exchange_first(is_short ? Word{tile.record.pop_field(kShortOriginBits)} - kShortOriginBias
                                 : tile.record.template pop_word<Word>());
    tile.accumulate_x(settings == kAllAxes);
    tile.accumulate_yz();
  }

 private:
  static constexpr std::uint32_t kAllAxes = 0;
  /// With this, all the fields of `quantize | lorenzo | groups` share one word.
  static constexpr unsigned kShortOriginBits = 15;
  static constexpr std::uint32_t kShortOriginBias = 1U << (kShortOriginBits - 1);
};

}  // namespace bitfold

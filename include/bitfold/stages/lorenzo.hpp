// lorenzo: each word minus its prediction from the neighbours before it in the tile.
#pragma once

#include "bitfold/engine/stage.hpp"

namespace bitfold {

struct Lorenzo : StageDefaults {
  static constexpr unsigned kId = 3;
  static constexpr std::string_view kName = "lorenzo";
  static constexpr std::string_view kSummary = "Subtracts a prediction from the neighbours";
  static constexpr bool kDecodesPoints = false;

  /// Each axis that is differenced doubles the variance of rounding noise, so at loose bounds `outer`,
  /// which differences along x in the first line only, can be the better predictor.
  static constexpr std::array<std::string_view, 2> kAxes{"all", "outer"};
  static constexpr std::array<Parameter, 1> kParameters{{{"axes", 0, kAxes}}};

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    tile.difference_yz();
    tile.difference_x(settings == kAllAxes);
    // Word 0 has no prediction. Left in place, it would widen its group.
    tile.record.push_number(tile.exchange_first(0));
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    tile.exchange_first(tile.record.template pop_number<typename Tile::Word>());
    tile.accumulate_x(settings == kAllAxes);
    tile.accumulate_yz();
  }

 private:
  static constexpr std::uint32_t kAllAxes = 0;
};

}  // namespace bitfold

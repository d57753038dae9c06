// zigzag: signed words of small magnitude to small unsigned ones.
#pragma once

#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct Zigzag : StageDefaults {
  static constexpr unsigned kId = 7;
  static constexpr std::string_view kName = "zigzag";
  static constexpr std::string_view kSummary = "Turns signed numbers into unsigned ones";

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    tile.map([](auto word) { return zigzag(word); });
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    tile.map([](auto word) { return unzigzag(word); });
  }
};

}  // namespace bitfold

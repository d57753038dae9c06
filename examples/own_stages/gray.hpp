// A value map: Gray codes, as a rotary encoder gives them, to the numbers that they stand for.
#pragma once

#include <bitfold/extend.hpp>

struct Gray : bitfold::StageDefaults {
  static constexpr unsigned kId = 128;
  static constexpr std::string_view kName = "gray";
  static constexpr std::string_view kSummary = "Turns Gray codes into the numbers that they stand for";

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    tile.map([](auto word) {
      for (unsigned shift = 1; shift < 8 * sizeof word; shift *= 2) word ^= word >> shift;
      return word;
    });
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    tile.map([](auto word) { return word ^ word >> 1; });
  }
};

// patches: the few unsigned words that would widen all others are stored whole, and become 0.
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct Patches : StageDefaults {
  static constexpr unsigned kId = 10;
  static constexpr std::string_view kName = "patches";
  static constexpr std::string_view kSummary = "Stores apart the few values that would widen all others";

  /// The width that half of the lanes fit in leaves about twenty patches, which is where they stop paying.
  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    using Warp = typename Tile::Warp;
    pad_with(tile, 0);
    const auto any = fold_rows(tile, [](Word word) { return word; }, BitOr{});
    const auto widths = Warp::lanes([&](unsigned lane) { return bit_length(any[lane]); });
    unsigned width = 0;
    for (unsigned step = kBitsOf<Word>; step > 0; step /= 2) {
      if (count_ones(Warp::ballot([&](unsigned lane) { return widths[lane] >= width + step; })) > kLanes / 2)
        width += step;
    }
    const unsigned saved_bits = (Warp::max(widths) - width) * kTileValues;
    if (saved_bits == 0) return Exceptions<Tile>::push_none(tile);
    const auto wide = tile.where([width](Word word) { return word >> width != 0; });
    constexpr unsigned kPlaceBits = 8;
    if (Warp::sum(Masks<Tile>::counts(wide)) * (kBitsOf<Word> + kPlaceBits) >= saved_bits)
      return Exceptions<Tile>::push_none(tile);
    Exceptions<Tile>::push_only(tile, wide);
    tile.map_where(wide, [](Word) { return Word{0}; });
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    Exceptions<Tile>::restore(tile);
  }
};

}  // namespace bitfold

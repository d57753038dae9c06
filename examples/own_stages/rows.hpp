// A packer: each row of 32 unsigned words at the width of its widest.
#pragma once

#include <bitfold/extend.hpp>

struct Rows : bitfold::StageDefaults {
  static constexpr unsigned kId = 129;
  static constexpr std::string_view kName = "rows";
  static constexpr std::string_view kSummary = "Packs rows of 32, each at its own width";
  static constexpr bitfold::Flow kGives = bitfold::Flow::nothing;
  static constexpr bool accepts(bitfold::Type type) { return !bitfold::has_wide_words(type); }

  static constexpr unsigned kWidthBits = 6;

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Warp = typename Tile::Warp;
    bitfold::pad_with(tile, 0);
    tile.arrange_by_rows();
    BITFOLD_UNROLL  // On a GPU a row is a register, which only a constant can name.
    for (unsigned row = 0; row < bitfold::kRows; ++row) {
      const auto words = Warp::lanes([&](unsigned lane) { return std::uint32_t(tile.at(row, lane)); });
      const unsigned width = bitfold::bit_length(Warp::max(words));
      // Null if there is no room, and the tile then goes raw, or if the chooser only wants the size.
      std::uint32_t* out = tile.record.push_bits(bitfold::kLanes * width);
      if (out != nullptr && width > 0)
        Warp::each([&](unsigned lane) { tile.record.put_bits(out, lane * width, words[lane]); });
      tile.record.push_field(width, kWidthBits);
    }
  }

  /// A record is a stack, so the last row comes first.
  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    tile.discard();
    BITFOLD_UNROLL
    for (unsigned row = bitfold::kRows; row-- > 0;) {
      unsigned width = tile.record.pop_field(kWidthBits);
      if (!tile.record.require(width <= 32)) width = 0;  // The frame may be forged.
      const std::uint32_t* in = tile.record.pop_bits(bitfold::kLanes * width);
      Tile::Warp::each(
          [&](unsigned lane) { tile.at(row, lane) = tile.record.get_bits(in, lane * width, width); });
    }
  }
};

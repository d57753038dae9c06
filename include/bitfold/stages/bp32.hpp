// bp32: unsigned words in blocks of 32, each at its own width. engine/bp32_blocks.hpp does the work, as it
// does for bare streams.
#pragma once

#include "bitfold/engine/bp32_blocks.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct Bp32 : StageDefaults {
  static constexpr unsigned kId = 21;
  static constexpr std::string_view kName = "bp32";
  static constexpr std::string_view kSummary = "Packs unsigned words in blocks of 32, each at its own width";
  static constexpr Flow kGives = Flow::nothing;
  static constexpr bool kDecodesPoints = false;

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Warp = typename Tile::Warp;
    using Blocks = bp32::Blocks<typename Tile::Word, Warp>;
    pad_with(tile, 0);
    const auto strands = tile.strands();
    const auto widths = Blocks::widths_of(strands);
    if (std::uint32_t* out = tile.record.push(Warp::sum(widths)))
      Blocks::pack(strands, widths, Warp::exclusive_sum(widths), out);
    const unsigned count = block_count(tile);
    if (std::uint32_t* out = tile.record.push_bits(count * kWidthBits))
      Warp::put_in_turn(out, widths, low_ones(count), kWidthBits);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    using Warp = typename Tile::Warp;
    const unsigned count = block_count(tile);
    const auto listed =
        Warp::get_in_turn(tile.record.pop_bits(count * kWidthBits), low_ones(count), kWidthBits);
    const bool is_legal = tile.record.require(
        Warp::ballot([&](unsigned lane) { return lane < count && listed[lane] > kBitsOf<Word>; }) == 0);
    const auto widths =
        Warp::lanes([&](unsigned lane) { return is_legal && lane < count ? listed[lane] : 0; });
    Strands<Word, Warp> strands;
    bp32::Blocks<Word, Warp>::unpack(strands, widths, Warp::exclusive_sum(widths),
                                     tile.record.pop(Warp::sum(widths)));
    tile.set_strands(strands);
  }

 private:
  static constexpr unsigned kWidthBits = 7;

  template <class Tile>
  BITFOLD_FN static unsigned block_count(const Tile& tile) {
    return divide_up(tile.length(), bp32::kBlockValues);
  }
};

}  // namespace bitfold

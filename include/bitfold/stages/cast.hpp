// cast: words to the bits of a narrower integer type. Those that it cannot hold are exceptions.
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/stage.hpp"

namespace bitfold {

struct Cast : StageDefaults {
  static constexpr unsigned kId = 16;
  static constexpr std::string_view kName = "cast";
  static constexpr std::string_view kSummary = "Narrows to the bits of a type, and stores misfits exactly";

  static constexpr std::array<std::string_view, 6> kTypes{"u8", "i8", "u16", "i16", "u32", "i32"};
  static constexpr std::array<Parameter, 1> kParameters{{{"to", 0, kTypes}}};

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    const Narrow<Word> narrow(settings);
    const auto strays = tile.where([narrow](Word word) { return narrow.extended(word) != word; });
    Exceptions<Tile>::push_only(tile, Masks<Tile>::both(strays, tile.inside()));
    tile.map([narrow](Word word) { return word & narrow.bits; });
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    tile.map([narrow = Narrow<Word>(settings)](Word word) { return narrow.extended(word); });
    Exceptions<Tile>::restore(tile);
  }

 private:
  template <class Word>
  struct Narrow {
    Word bits, sign;

    BITFOLD_FN explicit Narrow(std::uint32_t settings)
        : bits(low_ones(8 << settings / 2)), sign(settings % 2 * (bits / 2 + 1)) {}
    [[nodiscard]] BITFOLD_FN Word extended(Word word) const { return ((word & bits) ^ sign) - sign; }
  };
};

}  // namespace bitfold

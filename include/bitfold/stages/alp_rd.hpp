// alp_rd: floats that are not decimals. Their top bits (sign, exponent and a little more) take few values in
// a tile, and become an index into a table of up to eight. The rest stay as they are.
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct AlpRd : StageDefaults {
  static constexpr unsigned kId = 12;
  static constexpr std::string_view kName = "alp_rd";
  static constexpr std::string_view kSummary =
      "Lossless: the top bits of floats as an index into a tile's table";
  static constexpr unsigned kHandicap = 3;
  static constexpr Flow kTakes = Flow::floats;
  static constexpr bool accepts(Type type) { return type == Type::f32 || type == Type::f64; }

  /// How many top bits are cut off.
  static constexpr std::array<Parameter, 1> kParameters{Parameter::numbers("cut", 0, 1, 16)};

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    using Set = Masks<Tile>;
    const unsigned kept = kept_bits<Word>(settings);
    pad_with(tile, tile.first());
    Table table;
    unsigned size = 0;
    auto untried = tile.inside();
    auto missed = untried;
    BITFOLD_NO_UNROLL
    for (unsigned tries = 0; tries < kMostTries && size < kEntries && Set::any(untried); ++tries) {
      const Word top = tile.first_of(untried) >> kept;
      const auto same =
          Set::both(untried, tile.where([top, kept](Word word) { return word >> kept == top; }));
      untried = Set::without(untried, same);
      if (size >= kEntries / 2 && Tile::Warp::sum(Set::counts(same)) < kLeastRepeats) continue;
      table.add(size, top);
      missed = Set::without(missed, same);
      ++size;
    }
    Exceptions<Tile>::push_only(tile, missed);
    tile.map([table, size, kept](Word word) {
      return Word{table.index_of(word >> kept, size)} << kept | low_bits(word, kept);
    });
    tile.record.push_word(table.halves[0]);
    if (size > kEntries / 2) tile.record.push_word(table.halves[1]);
    tile.record.push_field(size > kEntries / 2, 1);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    Table table;
    if (tile.record.pop_field(1) != 0) table.halves[1] = tile.record.template pop_word<std::uint64_t>();
    table.halves[0] = tile.record.template pop_word<std::uint64_t>();
    tile.map([table, kept = kept_bits<Word>(settings)](Word word) {
      return Word{table.at(static_cast<unsigned>(word >> kept))} << kept | low_bits(word, kept);
    });
    Exceptions<Tile>::restore(tile);
  }

 private:
  static constexpr unsigned kEntries = 8;
  static constexpr unsigned kMostTries = 12;
  /// The second half of the table costs every value a bit, so it is not for rare ones.
  static constexpr unsigned kLeastRepeats = 4;

  struct Table {
    std::uint64_t halves[2] = {};

    BITFOLD_FN void add(unsigned index, std::uint64_t top) {
      const std::uint64_t entry = top << index % 4 * 16;
      halves[0] |= index < 4 ? entry : 0;
      halves[1] |= index < 4 ? 0 : entry;
    }
    [[nodiscard]] BITFOLD_FN std::uint32_t at(unsigned index) const {
      return ((index & 4) != 0 ? halves[1] : halves[0]) >> index % 4 * 16 & 0xFFFF;
    }
    /// 0 if it is not there.
    [[nodiscard]] BITFOLD_FN std::uint32_t index_of(std::uint64_t top, unsigned size) const {
      std::uint32_t found = 0;
      BITFOLD_UNROLL
      for (unsigned index = 1; index < kEntries; ++index) {
        found = static_cast<std::uint32_t>(top) == (index < size ? at(index) : ~0U) ? index : found;
      }
      return found;
    }
  };

  template <class Word>
  BITFOLD_FN static unsigned kept_bits(std::uint32_t settings) {
    return kBitsOf<Word> - 1 - settings;
  }

  template <class Word>
  BITFOLD_FN static Word low_bits(Word word, unsigned count) {
    return word & ((Word{1} << count) - 1);
  }
};

}  // namespace bitfold

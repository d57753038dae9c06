// factor: each word's distance from the first, divided by the greatest factor that all distances share.
#pragma once

#include "bitfold/engine/masks.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct CommonFactor : StageDefaults {
  static constexpr unsigned kId = 9;
  static constexpr std::string_view kName = "factor";
  static constexpr bool kIsCostly = true;

  /// No word is divided. The power of two is shifted out, and dividing a multiple of an odd number by it is
  /// multiplying by its inverse modulo the word's size.
  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    const Word first = tile.first();
    pad_with(tile, first);
    tile.map([first](Word word) { return word - first; });
    const Word any = fold_words(tile, [](Word word) { return word; }, BitOr{});
    const unsigned shift = any != 0 ? trailing_zeros(any) : 0;
    const Word odd = odd_factor(tile);
    tile.map([shift, inverse = inverse_of(odd)](Word word) {
      return static_cast<Word>(static_cast<std::make_signed_t<Word>>(word) >> shift) * inverse;
    });
    tile.record.push_number(first);
    tile.record.push_number(odd << shift);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    const auto factor = tile.record.template pop_number<Word>();
    const auto first = tile.record.template pop_number<Word>();
    tile.map([factor, first](Word word) { return word * factor + first; });
  }

 private:
  template <class Word>
  BITFOLD_FN static unsigned trailing_zeros(Word word) {
    return bit_length(word & (Word{0} - word)) - 1;
  }

  template <class Word>
  BITFOLD_FN static Word magnitude(Word word) {
    return lesser(word, Word{0} - word);
  }

  /// Each step of Newton's method doubles the bits that are right, from three.
  template <class Word>
  BITFOLD_FN static Word inverse_of(Word odd) {
    Word inverse = odd;
    for (unsigned bits = 3; bits < kBitsOf<Word>; bits *= 2) inverse *= 2 - odd * inverse;
    return inverse;
  }

  /// Starts from 0, which only 0 is a multiple of, and takes in one word that is no multiple at a time. Each
  /// leaves at most a third of the factor.
  template <class Tile>
  BITFOLD_FN static typename Tile::Word odd_factor(Tile& tile) {
    using Word = typename Tile::Word;
    Word factor = 0;
    while (factor != 1) {
      const Word inverse = factor != 0 ? inverse_of(factor) : 1;
      const Word most = factor != 0 ? ~Word{0} / factor : 0;
      const auto strays = tile.where([inverse, most](Word word) { return magnitude(word) * inverse > most; });
      if (!Masks<Tile>::any(strays)) break;
      for (Word other = magnitude(tile.first_of(strays)); other != 0;) {
        other >>= trailing_zeros(other);
        const Word less = factor != 0 ? lesser(factor, other) : other;
        other = greater(factor, other) - less;
        factor = less;
      }
    }
    return greater(factor, Word{1});
  }
};

}  // namespace bitfold

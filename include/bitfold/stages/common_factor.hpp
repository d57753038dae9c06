// factor: each word's distance from the first, divided by the greatest factor that all distances share.
#pragma once

#include "bitfold/engine/masks.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct CommonFactor : StageDefaults {
  static constexpr unsigned kId = 9;
  static constexpr std::string_view kName = "factor";
  static constexpr std::string_view kSummary = "Divides by the greatest factor that a tile's values share";
  static constexpr unsigned kHandicap = 3;

  /// No word is divided. Dividing a multiple of an odd number by it is multiplying by its inverse modulo the
  /// word's size, which gives a small result for multiples alone, and can be undone. The power of two is
  /// shifted out.
  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    using Signed = std::make_signed_t<Word>;
    const Word first = tile.first();
    pad_with(tile, first);
    add_to_words(tile, 0 - first);
    const Word any = fold_words(tile, [](Word word) { return word; }, BitOr{});
    const unsigned shift = any != 0 ? trailing_zeros(any) : 0;
    if (shift > 0)
      tile.map([shift](Word word) { return static_cast<Word>(static_cast<Signed>(word) >> shift); });
    // The factor of a word from each lane is nearly always that of all. Any that it misses join the next try.
    Word odd = any != 0 ? common_odd_factor(tile, Word{0}, [](Word word) { return word != 0; }) : 1;
    while (odd > 1) {
      tile.map([inverse = inverse_of(odd)](Word word) { return word * inverse; });
      const auto is_quotient = [most = (Word{1} << (kBitsOf<Word> - 1)) / odd](Word word) {
        return word + most <= 2 * most;
      };
      if (BITFOLD_MOSTLY(tile.all(is_quotient))) break;
      tile.map([odd](Word word) { return word * odd; });
      odd = common_odd_factor(tile, odd, [inverse = inverse_of(odd), is_quotient](Word word) {
        return !is_quotient(word * inverse);
      });
    }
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

  /// Of `known` and one word of each lane that has one that `counts`. Euclid's method, on all of them at
  /// once.
  template <class Tile, class Word, class Counts>
  BITFOLD_FN static Word common_odd_factor(Tile& tile, Word known, Counts counts) {
    using Warp = typename Tile::Warp;
    auto rests = tile.fold([counts](Word word) { return counts(word) ? word : 0; },
                           [](Word a, Word b) { return b != 0 ? b : a; });
    Warp::each([&](unsigned lane) { rests[lane] = magnitude(rests[lane]); });
    for (;;) {
      if (known != 0) Warp::each([&](unsigned lane) { rests[lane] %= known; });
      auto below = rests;
      Warp::each([&](unsigned lane) { --below[lane]; });
      const Word least = least_of<Warp>(below) + 1;  // Of those that are not 0, if any.
      if (least == 0) return known >> trailing_zeros(known);
      if (least == 1) return 1;
      Warp::each([&](unsigned lane) {
        if (rests[lane] == least && known != 0) rests[lane] = known;
      });
      known = least;
    }
  }
};

}  // namespace bitfold

// sequence, constant: packers that store a start, for a sequence a step, and the words that stray from those.
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

template <bool HasStep>
struct Progression : StageDefaults {
  static constexpr unsigned kId = HasStep ? 14 : 15;
  static constexpr std::string_view kName = HasStep ? "sequence" : "constant";
  static constexpr std::string_view kSummary =
      HasStep ? "Stores a start, a step, and the values that stray from those"
              : "Stores one value, and those that stray from it";
  static constexpr Flow kGives = Flow::nothing;

  /// Step and start are each put to a vote of three, so that one stray word does not decide them.
  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    const auto word = [&](unsigned place) { return leading_word(tile, place); };
    const bool is_long = tile.extent.x >= 6;
    const auto vote = [is_long](Word a, Word b, Word c) { return is_long && b == c ? b : a; };
    const Word step = HasStep ? vote(word(1) - word(0), word(3) - word(2), word(5) - word(4)) : 0;
    const Word start = vote(word(0), word(2) - 2 * step, word(4) - 4 * step);
    if constexpr (HasStep)
      tile.each_place(kTileValues, [step](Word& w, unsigned place) { w -= place * step; });
    Exceptions<Tile>::push_only(
        tile, Masks<Tile>::both(tile.inside(), tile.where([start](Word w) { return w != start; })));
    tile.record.push_number(start);
    if constexpr (HasStep) tile.record.push_number(step);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    const Word step = HasStep ? tile.record.template pop_number<Word>() : 0;
    tile.set(tile.record.template pop_number<Word>());
    Exceptions<Tile>::restore(tile);
    if constexpr (HasStep)
      tile.each_place(kTileValues, [step](Word& w, unsigned place) { w += place * step; });
  }
};

using Sequence = Progression<true>;
using Constant = Progression<false>;

}  // namespace bitfold

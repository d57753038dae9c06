// Values that a stage cannot map are stored exactly beside the codes of the others.
#pragma once

#include "bitfold/engine/masks.hpp"

namespace bitfold {

template <class Tile>
struct Exceptions {
  using Word = typename Tile::Word;
  using Warp = typename Tile::Warp;
  using Mask = typename Tile::Mask;
  using Set = Masks<Tile>;

  /// Replaces each word by `code(word)`, and stores those in `missed` exactly. The ones among them that
  /// are wild have a code unlike their neighbours', so they take a neighbour's.
  template <class Code, class Wild>
  BITFOLD_FN static void encode(Tile& tile, const Mask& missed, Code code, Wild is_wild) {
    if (!Set::any(missed)) {
      tile.map(code);
      tile.record.push_field(0, kLayerBits + 1);
      return;
    }
    const Mask inside = tile.inside();
    const Mask wild = Set::both(missed, tile.where(is_wild));
    push(tile, Set::both(missed, inside), Set::both(wild, inside));
    tile.map(code);
    if (Set::any(wild)) {
      const Mask tame = Set::without(inside, wild);
      tile.fill(wild, Set::any(tame) ? tile.first_of(tame) : 0);
    }
  }

  /// Puts the stored values back over whatever their codes decoded to.
  BITFOLD_FN static void restore(Tile& tile) {
    const std::uint32_t summary = tile.record.pop_field(kLayerBits + 1);
    if (summary == 0) return;
    if (summary >> kLayerBits != 0) {
      const Mask listed = Set::pop(tile);
      const Mask count = Set::counts(listed);
      tile.unlist(listed, Warp::exclusive_sum(count), Warp::sum(count));
    }
    BITFOLD_NO_UNROLL
    for (unsigned layers = summary & low_ones(kLayerBits); layers > 0; --layers) {
      const Mask layer = Set::pop(tile);
      const auto value = tile.record.template pop_word<Word>();
      tile.map_where(layer, [value](Word) { return value; });
    }
  }

 private:
  static constexpr unsigned kLayerBits = 2;
  /// A layer's mask takes about this many words, so rarer values are cheaper in the list.
  static constexpr unsigned kLeastRepeats = 4;

  /// Up to three wild values that repeat (a land mask, NaN, zeros) become a layer each: the value once, and
  /// its places. The rest are listed one by one.
  BITFOLD_FN static void push(Tile& tile, Mask missed, Mask untried) {
    unsigned layers = 0;
    BITFOLD_NO_UNROLL
    for (unsigned tries = 0; tries < low_ones(kLayerBits) && Set::any(untried); ++tries) {
      const Word value = tile.first_of(untried);
      const Mask layer = Set::both(untried, tile.where([value](Word word) { return word == value; }));
      untried = Set::without(untried, layer);
      const Mask others = Set::without(missed, layer);
      if (Warp::sum(Set::counts(layer)) < kLeastRepeats && Set::any(others)) continue;
      tile.record.push_word(value);
      Set::push(tile, layer);
      missed = others;
      ++layers;
    }
    const bool has_list = Set::any(missed);
    if (has_list) {
      const Mask count = Set::counts(missed);
      tile.list(missed, Warp::exclusive_sum(count), Warp::sum(count));
      Set::push(tile, missed);
    }
    tile.record.push_field(unsigned{has_list} << kLayerBits | layers, kLayerBits + 1);
  }
};

}  // namespace bitfold

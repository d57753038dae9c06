// Values that a stage cannot map are stored exactly beside the codes of the others.
#pragma once

#include "bitfold/engine/masks.hpp"

namespace bitfold {

/// Masks such as 1e20 might stay within the bound once rounded, but readers would not know them then. So a
/// tile's values from here up are stored exactly if they are few. Data that is huge all over has many.
inline constexpr float kLeastMask = 0x1p60F;

template <class Tile>
struct Exceptions {
  using Word = typename Tile::Word;
  using Warp = typename Tile::StepWarp;
  using Mask = typename Tile::Mask;
  using Set = Masks<Tile>;

  /// Replaces each word by `code(word)`, and stores those that `misses` exactly; all of them must be among
  /// the `suspects`. Those that are wild would have a code unlike their neighbours', so they take a
  /// neighbour's. Returns the places that are stored.
  template <class Code, class Misses, class Wild>
  BITFOLD_FN static Mask encode(Tile& tile, const Mask& suspects, Code code, Misses misses, Wild is_wild) {
    const Mask inside = tile.inside();
    unsigned layer_count = 0;
    Mask wild = push_layers(tile, suspects, inside, is_wild, kMostTries, layer_count);
    Mask stored = wild;
    bool has_list = false;
    if (BITFOLD_RARELY(Set::any(Set::without(suspects, wild)))) {
      stored =
          tile.map_unless(code, [misses, is_wild](Word word) { return either(misses(word), is_wild(word)); });
      const Mask listed = Set::without(Set::both(stored, inside), wild);
      has_list = Set::any(listed);
      if (has_list) {
        push_list(tile, listed);
        wild = Set::both(stored, tile.where(is_wild));
        tile.map_where(Set::without(stored, wild), code);
      }
    } else {
      tile.map(code);
    }
    tile.record.push_field(unsigned{has_list} << kLayerBits | layer_count, kLayerBits + 1);
    blend_in(tile, wild, inside);
    return stored;
  }

  /// Ends a `map_unless` whose `missed` words have no code at all.
  BITFOLD_FN static void encode_wild(Tile& tile, const Mask& missed) {
    if (!Set::any(missed)) return push_none(tile);
    const Mask inside = tile.inside();
    unsigned layer_count = 0;
    // A try costs as much as coding the tile, and these words mostly differ.
    const unsigned tries = lesser(Warp::sum(Set::counts(missed)) / kLeastRepeats, 2U);
    const Mask layers = push_layers(tile, missed, inside, [](Word) { return true; }, tries, layer_count);
    push_only(tile, Set::without(Set::both(missed, inside), layers), layer_count);
    blend_in(tile, missed, inside);
  }

  /// Stores these words, besides any layers that were pushed just before, and changes none.
  BITFOLD_FN static void push_only(Tile& tile, const Mask& listed, unsigned layer_count = 0) {
    const bool has_list = Set::any(listed);
    if (has_list) push_list(tile, listed);
    tile.record.push_field(unsigned{has_list} << kLayerBits | layer_count, kLayerBits + 1);
  }

  BITFOLD_FN static void push_none(Tile& tile) { tile.record.push_field(0, kLayerBits + 1); }

  /// Gives wild places the words of their neighbours, so that they cost nothing.
  BITFOLD_FN static void blend_in(Tile& tile, const Mask& wild, const Mask& inside) {
    if (!Set::any(wild)) return;
    const Mask tame = Set::without(inside, wild);
    const unsigned without_neighbours = tile.shape.is_line() ? 1 : tile.shape.sides().x;
    const bool needs_start = Set::any(Set::both(wild, Tile::places_before(without_neighbours)));
    tile.fill(wild, needs_start && Set::any(tame) ? tile.first_of(tame) : 0);
  }

  /// Whether at most as many distinct words satisfy `predicate` as there can be layers.
  template <class Predicate>
  BITFOLD_FN static bool are_few(Tile& tile, Predicate predicate) {
    Mask left = tile.where(predicate);
    BITFOLD_NO_UNROLL
    for (unsigned count = 0; count < kMostLayers && Set::any(left); ++count) {
      left =
          Set::without(left, tile.where([value = tile.first_of(left)](Word word) { return word == value; }));
    }
    return !Set::any(left);
  }

  /// Puts the stored values back over whatever their codes decoded to.
  BITFOLD_FN static void restore(Tile& tile) {
    const std::uint32_t summary = tile.record.pop_field(kLayerBits + 1);
    if (BITFOLD_MOSTLY(summary == 0)) return;
    tile.arrange_by_rows();  // Once here, or a GPU has the code for it in each branch.
    if (summary >> kLayerBits != 0) {
      const Mask listed = Set::pop(tile);
      const Mask count = Set::counts(listed);
      tile.unlist(listed, Warp::exclusive_sum(count), Warp::sum(count));
    }
    BITFOLD_NO_UNROLL
    for (unsigned layers = summary & kMostLayers; layers > 0; --layers) {
      const Mask layer = Set::pop(tile);
      const auto value = tile.record.template pop_word<Word>();
      tile.map_where(layer, [value](Word) { return value; });
    }
  }

 private:
  static constexpr unsigned kLayerBits = 2;
  /// A layer's mask takes about this many words, so rarer values are cheaper in the list.
  static constexpr unsigned kLeastRepeats = 4;
  static constexpr unsigned kMostLayers = (1U << kLayerBits) - 1;
  /// A try takes two passes over the tile. So after two failures, only many suspects are worth more.
  static constexpr unsigned kMostTries = kMostLayers + 2;
  static constexpr unsigned kManySuspects = kTileValues / 8;

  BITFOLD_FN static void push_list(Tile& tile, const Mask& listed) {
    const Mask count = Set::counts(listed);
    tile.list(listed, Warp::exclusive_sum(count), Warp::sum(count));
    Set::push(tile, listed);
  }

  /// Up to three wild values that repeat (a land mask, NaN, zeros) become a layer each: the value once, and
  /// its places. Returns the places of all layers, with any padding that holds their values.
  template <class Wild>
  BITFOLD_FN static Mask push_layers(Tile& tile, const Mask& suspects, const Mask& inside, Wild is_wild,
                                     unsigned most_tries, unsigned& layer_count) {
    Mask layers = Warp::lanes([](unsigned) { return 0U; });
    Mask untried = suspects;
    BITFOLD_NO_UNROLL
    for (unsigned tries = 0; tries < most_tries && layer_count < kMostLayers && Set::any(untried); ++tries) {
      if (BITFOLD_RARELY(tries >= layer_count + 2) && Warp::sum(Set::counts(untried)) < kManySuspects) break;
      const Word value = tile.first_of(untried);
      if (BITFOLD_RARELY(!is_wild(value))) {
        untried = Set::both(untried, tile.where([is_wild](Word word) { return is_wild(only_here(word)); }));
        continue;
      }
      const Mask layer = Set::both(suspects, tile.where([value](Word word) { return word == value; }));
      untried = Set::without(untried, layer);
      const Mask places = Set::both(layer, inside);
      if (Set::any(untried) && Warp::sum(Set::counts(places)) < kLeastRepeats) continue;
      tile.record.push_word(value);
      Set::push(tile, places);
      layers = Set::either(layers, layer);
      ++layer_count;
    }
    return layers;
  }
};

}  // namespace bitfold

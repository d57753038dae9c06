// runs: each run of equal words becomes one word, so the stages after it see a shorter line. Where the runs
// end is stored as a mask or, if the stage has a child pipeline, as numbers that the child codes.
#pragma once

#include "bitfold/engine/masks.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct Runs : StageDefaults {
  static constexpr unsigned kId = 17;
  static constexpr std::string_view kName = "runs";
  static constexpr std::string_view kSummary = "Keeps one value of each run";
  static constexpr std::string_view kChild = "ends";
  static constexpr Flow kGives = Flow::same;
  static constexpr unsigned kHandicap = 33;
  static constexpr bool kNeedsLine = true;
  static constexpr bool kDecodesPoints = false;

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    using Set = Masks<Tile>;
    const auto step = static_cast<Step>(settings);
    if (step == Step::begin) {
      const unsigned last = tile.extent.x - 1;
      const auto changes = tile.where_next([](auto word, auto next) { return word != next; });
      enter(tile, Set::either(Set::both(changes, Tile::places_before(last)), only(tile, last)));
    } else if (step == Step::begin_child) {
      tile.discard();
      tile.each_place(kTileValues, [](auto& word, unsigned place) { word = place + 1; });
    } else {
      if (step == Step::end) {
        Set::push(tile, tile.runs[0].ends);
      } else {
        tile.record.push_field(tile.extent.x - 1, kTileValuesLog2);
      }
      return leave(tile);
    }
    tile.keep(tile.runs[0].ends);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    using Set = Masks<Tile>;
    const auto step = static_cast<Step>(settings);
    if (step == Step::begin) {
      tile.spread(tile.runs[0].ends);
      leave(tile);
    } else if (step == Step::begin_child) {
      tile.runs[0].ends = tile.named_places();
      tile.record.require(ends_rise(tile), Flaw::run_ends_do_not_rise);
    } else if (step == Step::end) {
      const auto ends = Set::pop(tile);
      const auto last = only(tile, tile.extent.x - 1);
      const auto legal = Set::either(Set::both(ends, tile.inside()), last);
      tile.record.require(!Set::any(Set::either(Set::without(ends, legal), Set::without(last, ends))),
                          Flaw::run_ends_do_not_rise);
      enter(tile, legal);
    } else {
      const unsigned count = tile.record.pop_field(kTileValuesLog2) + 1;
      enter(tile, Tile::places_before(tile.record.require(count <= tile.extent.x) ? count : 1));
    }
  }

 private:
  template <class Tile>
  BITFOLD_FN static auto only(const Tile& /*tile*/, unsigned place) {
    return Masks<Tile>::without(Tile::places_before(place + 1), Tile::places_before(place));
  }

  template <class Tile>
  BITFOLD_FN static void enter(Tile& tile, const typename Tile::Mask& ends) {
    BITFOLD_UNROLL
    for (unsigned i = kMaxRunDepth - 1; i > 0; --i) tile.runs[i] = tile.runs[i - 1];
    tile.runs[0] = {ends, tile.extent.x};
    tile.extent.x = Tile::Warp::sum(Masks<Tile>::counts(ends));
  }

  template <class Tile>
  BITFOLD_FN static void leave(Tile& tile) {
    tile.extent.x = tile.runs[0].value_count;
    BITFOLD_UNROLL
    for (unsigned i = 1; i < kMaxRunDepth; ++i) tile.runs[i - 1] = tile.runs[i];
  }

  /// Whether the words, whose places are named already, rise from above 0 to the number of values.
  template <class Tile>
  BITFOLD_FN static bool ends_rise(Tile& tile) {
    using Word = typename Tile::Word;
    using Set = Masks<Tile>;
    const unsigned total = tile.runs[0].value_count;
    const auto falls =
        tile.where_next([total](Word end, Word next) { return either(end >= next, next > total); });
    return tile.first() - 1 < total && !Set::any(Set::both(falls, Tile::places_before(tile.extent.x - 1))) &&
           Set::any(Set::both(tile.runs[0].ends, only(tile, total - 1)));
  }
};

}  // namespace bitfold

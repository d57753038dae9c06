// Work on all the words of a tile that several stages share.
#pragma once

#include "bitfold/engine/tile.hpp"

namespace bitfold {

/// For each lane, `op` over f(word) of its rows.
template <class Tile, class F, class Op>
BITFOLD_FN auto fold_rows(Tile& tile, F f, Op op) {
  using Warp = typename Tile::Warp;
  tile.arrange_by_rows();
  typename Warp::template Lanes<decltype(f(tile.at(0, 0)))> folded;
  Warp::each([&](unsigned lane) { folded[lane] = f(tile.at(0, lane)); });
  BITFOLD_UNROLL
  for (unsigned row = 1; row < kRows; ++row) {
    Warp::each([&](unsigned lane) { folded[lane] = op(folded[lane], f(tile.at(row, lane))); });
  }
  return folded;
}

/// `op`, which must not care for order, over f(word) of the whole tile.
template <class Tile, class F, class Op>
BITFOLD_FN auto fold_words(Tile& tile, F f, Op op) {
  return Tile::Warp::fold(tile.fold(f, op), op);
}

/// The least of the lanes' words.
template <class Warp, class Lanes>
BITFOLD_FN auto least_of(const Lanes& words) {
  if constexpr (sizeof(words[0]) == 4) {
    return Warp::min(words);
  } else {
    const std::uint64_t high =
        Warp::min(Warp::lanes([&](unsigned lane) { return static_cast<std::uint32_t>(words[lane] >> 32); }));
    return high << 32 | Warp::min(Warp::lanes([&](unsigned lane) {
             return words[lane] >> 32 == high ? static_cast<std::uint32_t>(words[lane]) : ~0U;
           }));
  }
}

/// The bits that the widest word needs.
template <class Tile>
BITFOLD_FN unsigned widest_word(Tile& tile) {
  using Warp = typename Tile::Warp;
  if constexpr (Tile::kCanTie) {
    if (BITFOLD_MOSTLY(tile.is_tied())) return bit_length(tile.least_tied() | tile.greatest_tied());
  }
  const auto any = tile.fold([](auto word) { return word; }, BitOr{});
  return Warp::max(Warp::lanes([&](unsigned lane) { return bit_length(any[lane]); }));
}

/// The word in one lane of row 0.
template <class Tile>
BITFOLD_FN typename Tile::Word leading_word(Tile& tile, unsigned index) {
  using Warp = typename Tile::Warp;
  tile.arrange_by_rows();
  typename Warp::template Lanes<typename Tile::Word> row;
  Warp::each([&](unsigned lane) { row[lane] = tile.at(0, lane); });
  return Warp::pick(row, index);
}

/// Gives the places outside the array a word that will not widen the others.
template <class Tile>
BITFOLD_FN void pad_with(Tile& tile, typename Tile::Word word) {
  if (BITFOLD_MOSTLY(tile.is_whole())) return;
  const auto inside = tile.inside();
  tile.map_where(Tile::Warp::lanes([&](unsigned lane) { return ~inside[lane]; }),
                 [word](auto) { return word; });
}

/// Words are compared by their distance from the first, so it does not matter if they have a sign.
template <class Tile>
BITFOLD_FN typename Tile::Word least_word(Tile& tile) {
  using Word = typename Tile::Word;
  using Warp = typename Tile::Warp;
  if constexpr (Tile::kCanTie) {
    if (BITFOLD_MOSTLY(tile.is_tied())) return tile.least_tied();
  }
  const Word first = tile.first();
  pad_with(tile, first);
  const Word floor = first - (Word{1} << (kBitsOf<Word> - 1));
  const auto min = [](Word a, Word b) { return lesser(a, b); };
  return floor + least_of<Warp>(tile.fold([floor](Word word) { return word - floor; }, min));
}

template <class Tile>
BITFOLD_FN void add_to_words(Tile& tile, typename Tile::Word amount) {
  if constexpr (Tile::kCanTie) {
    if (BITFOLD_MOSTLY(tile.is_tied())) return tile.add_to_tied(amount);
  }
  tile.map([amount](auto word) { return word + amount; });
}

/// 0, -1, 1, -2 and so on become 0, 1, 2, 3.
template <class Word>
BITFOLD_FN Word zigzag(Word word) {
  return (word * 2) ^ (Word{0} - (word >> (kBitsOf<Word> - 1)));
}

template <class Word>
BITFOLD_FN Word unzigzag(Word word) {
  return (word >> 1) ^ (Word{0} - (word & 1));
}

}  // namespace bitfold

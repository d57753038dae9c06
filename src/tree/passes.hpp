// Loops over whole tiles in scratch memory, which holds values in their order and at their own size.
#pragma once

#include "tree/nodes.hpp"

namespace bitfold::tree {

/// Sets out[i] = f(in[i], out[i]). The two may be the same.
template <class Team, class From, class To, class F>
BITFOLD_FN void combine(const std::byte* in, std::byte* out, unsigned tile_count, F f) {
  constexpr unsigned kCount = Team::kPackBytes / greater(sizeof(From), sizeof(To));
  using Result = Pack<To, kCount>;
  Team::transform(
      tile_count * (kTileValues / kCount),
      [&](unsigned pack) {
        const Pack<From, kCount> from = reinterpret_cast<const Pack<From, kCount>*>(in)[pack];
        Result to = reinterpret_cast<const Result*>(out)[pack];
        BITFOLD_UNROLL
        for (unsigned i = 0; i < kCount; ++i) to.at[i] = static_cast<To>(f(from.at[i], to.at[i]));
        return to;
      },
      [out](unsigned pack, const Result& to) { reinterpret_cast<Result*>(out)[pack] = to; });
}

/// Sets out[i] = f(in[i]).
template <class Team, class From, class To = From, class F>
BITFOLD_FN void convert(const std::byte* in, std::byte* out, unsigned tile_count, F f) {
  combine<Team, From, To>(in, out, tile_count, [&f](From from, To) { return f(from); });
}

template <class Team, class Element>
BITFOLD_FN void fill_sequence(std::byte* out, unsigned tile_count, std::uint64_t first, std::uint64_t step) {
  using Word = std::conditional_t<sizeof(Element) == 8, std::uint64_t, std::uint32_t>;
  constexpr unsigned kCount = Team::kPackBytes / sizeof(Element);
  Team::for_each(tile_count * (kTileValues / kCount), [&](unsigned pack) {
    Pack<Element, kCount> values;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kCount; ++i)
      values.at[i] = static_cast<Element>(Word(first) + (pack * kCount + i) * Word(step));
    reinterpret_cast<Pack<Element, kCount>*>(out)[pack] = values;
  });
}

/// Takes a tile that is nonzero at the last place of each run, and gives each place the value of its run.
template <class Warp, class Element>
BITFOLD_FN void spread_runs(const std::byte* values, std::byte* tile) {
  constexpr unsigned kRowsAtOnce = 4;
  unsigned runs_before = 0;
  BITFOLD_NO_UNROLL
  for (unsigned first = 0; first < kTileValues; first += kRowsAtOnce * kLanes) {
    typename Warp::template Lanes<Element> rows[kRowsAtOnce];
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRowsAtOnce; ++row) {
      const std::byte* marks = tile + (first + row * kLanes) * sizeof(Element);
      const std::uint32_t ends =
          Warp::ballot([&](unsigned lane) { return element_at<Element>(marks, lane) != 0; });
      Warp::each([&](unsigned lane) {
        rows[row][lane] = element_at<Element>(values, runs_before + count_ones(ends & low_ones(lane)));
      });
      runs_before += count_ones(ends);
    }
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRowsAtOnce; ++row)
      Warp::each(
          [&](unsigned lane) { set_element<Element>(tile, first + row * kLanes + lane, rows[row][lane]); });
  }
}

}  // namespace bitfold::tree

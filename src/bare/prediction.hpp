// Between a tile's codes and its residuals, in the one pass of a job.
#pragma once

#include "bare/packers.hpp"

namespace bitfold::bare {

/// `inside` has the places that are in the array; the codes of the others are 0.
template <class Element, class Warp>
BITFOLD_FN void to_residuals(const Job& job, std::uint32_t tile, const Element* values,
                             const typename Warp::Words& inside, Codes<Warp>& codes) {
  if (job.predicted.z_end == 0) return;
  CellSweeps<std::uint32_t, Warp>::difference(codes, job.predicted);
  if constexpr (std::is_same_v<Element, std::int32_t>) {
    const std::uint64_t first = std::uint64_t{tile} * kTileValues;
    // The differences of bp32 are those of cells as long as a tile, carried on from one to the next.
    if (job.packing.is_delta && first < job.value_count)
      Warp::once([&] {
        codes[0][0] -= tile > 0 ? static_cast<std::uint32_t>(values[first - 1]) : job.value_before;
      });
  }
  if constexpr (sizeof(Element) == 2) {
    each_word<Warp>(codes, [](std::uint32_t& word, unsigned, unsigned) {
      word = static_cast<std::uint32_t>(static_cast<std::int16_t>(word));
    });
  }
  if (BITFOLD_RARELY(Warp::ballot([&](unsigned lane) { return inside[lane] != ~0U; }) != 0))
    keep_only<Warp>(codes, inside);
}

/// Codes of bp32 differences then still lack the last value of the tile before.
template <class Warp>
BITFOLD_FN void from_residuals(const Job& job, Codes<Warp>& codes) {
  if (job.predicted.z_end > 0) CellSweeps<std::uint32_t, Warp>::accumulate(codes, job.predicted);
}

/// Finds the values of a strand that have no code.
template <class Element>
BITFOLD_FN void examine_strand(const Job& job, StrandSite site, const Element* values, Outcome& outcome) {
  BITFOLD_NO_UNROLL
  for (std::uint32_t left = site.inside; left != 0; left &= left - 1) {
    const std::uint64_t index = site.first_value + job.offset(lowest_one(left));
    Quantizer<Element>(job.steps).examine(values[index], index, outcome);
  }
}

}  // namespace bitfold::bare

#pragma once

#include "api/endpoints.hpp"

namespace bitfold {

/// Writes a box of the array, reading and decoding only the pages that it touches.
/// The values of a legal region, if they lie side by side in the array.
std::optional<Interval> stretch_of(const ArraySpec& spec, const Region& region);

void decompress_region(Input& frame, const StoredHeader& header, const Region& region, Output& values,
                       const Execution& execution);

}  // namespace bitfold

#pragma once

#include "api/endpoints.hpp"

namespace bitfold {

/// Writes a box of the array, reading and decoding only the pages that it touches.
void decompress_region(Input& frame, const StoredHeader& header, const Region& region, Output& values,
                       const Execution& execution);

}  // namespace bitfold

// Bare streams: their layouts by the plainest means, with nothing of the library's, and ways to run it on
// them.
#pragma once

#include "bitfold/bare.hpp"
#include "support/suite.hpp"

namespace bitfold::test {

using Integers = std::vector<std::int64_t>;
using Sides = std::array<std::uint64_t, 3>;  ///< Slowest first.

/// Of a signed type.
Integers integers_of(const Array& array);

/// Residuals wrap to `bits`.
Integers reference_cells(const Integers& values, Sides extent, Sides cell, bool predicts, unsigned bits);
Bytes reference_planes(const Integers& values, std::size_t block, bool selects_outliers);
Bytes reference_bp32(const Array& array, bool is_prefixed, bool is_delta);

// On copies in the back end's own memory.
Bytes encode_bare(const Execution& execution, const Array& array, const bare::Options& options);
Array decode_bare(const Execution& execution, const Bytes& stream, const ArraySpec& spec,
                  const bare::Options& options);

/// Expects this stream from the array and `decoded` from it, both fused and stage by stage.
void expect_stream(Device device, const Array& array, const bare::Options& options, const Bytes& stream,
                   const Array& decoded);

}  // namespace bitfold::test

// For chunked stores, whose codecs see one chunk at a time and little of what it belongs to.
#pragma once

#include "bitfold/bitfold.hpp"

namespace bitfold {

/// The options for one chunk, from those for a store, whose fill value they should name.
///
/// - Only floats take the bound, so one setting serves all arrays of a file.
/// - A range bound is refused, since each chunk would have its own.
/// - Stores also mark missing values in attributes that a codec cannot see. So where the fill value is 0 or
///   not finite, which return exactly anyway, an extreme of the chunk that stands far apart from all other
///   values is declared in its place.
Options chunk_options(const ArrayView& chunk, Options options, const Execution& execution = {});

}  // namespace bitfold

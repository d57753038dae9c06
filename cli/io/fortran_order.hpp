// Turns Fortran order into C order in bounded memory, and in time linear in the size for any shape.
#pragma once

#include <functional>

#include "io/file.hpp"

namespace bitfold::io {

/// Fills `out` from `offset`, or throws.
using ReadAt = std::function<void(std::uint64_t offset, std::span<std::byte> out)>;

/// Told now and then how many of the array's bytes are done.
using OnProgress = std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)>;

/// False where both orders give the same bytes: the array is empty, or has at most one axis longer than 1.
bool orders_differ(const Shape& shape);

/// Reads the array, in no fixed sequence, and returns a scratch file that holds it in C order.
/// Needs `orders_differ(spec.shape)`.
File to_c_order(const ReadAt& read_fortran, const ArraySpec& spec, const OnProgress& on_progress);

}  // namespace bitfold::io

// The benchmark's own kernels. All pointers are memory that the GPU addresses.
#pragma once

#include "mirror.hpp"

namespace bitfold::bench {

void launch_mirror(const double* field, const Mirror& mirror, const ArraySpec& spec, void* array,
                   Stream stream);

/// Adds to `*count`.
void launch_count_broken_promises(const ArrayView& original, const void* decoded, Bound promise,
                                  std::uint64_t* count, Stream stream);

/// Keeps the stream busy without touching memory.
void launch_delay(std::uint64_t nanoseconds, Stream stream);

}  // namespace bitfold::bench

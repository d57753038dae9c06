// The benchmark's own kernels. All pointers are memory that the GPU addresses.
#pragma once

#include "mirror.hpp"

namespace bitfold::bench {

void launch_mirror(const double* field, const Mirror& mirror, const ArraySpec& spec, void* array,
                   Stream stream);

/// Adds to `*count`.
void launch_count_broken_promises(const ArrayView& original, const void* decoded, Bound promise,
                                  std::uint64_t* count, Stream stream);

/// Match-count search on lists that are not compressed, with global atomics.
struct PlainSearch {
  const std::uint32_t* ids;
  const std::uint64_t* pieces;  ///< Three for each: its query, its first position, and its end.
  std::size_t piece_count;
  std::uint32_t query_count;
  std::uint32_t id_limit;
  std::uint8_t* counters;  ///< `id_limit`, a multiple of 16, for each query.
  std::uint32_t k;
  std::uint64_t*
      best;  ///< `k` for each query, in no order: the count in the high half and the id in the low.
};
void launch_plain_count(const PlainSearch& search, Stream stream);
void launch_plain_select(const PlainSearch& search, Stream stream);

/// Keeps the stream busy without touching memory.
void launch_delay(std::uint64_t nanoseconds, Stream stream);

}  // namespace bitfold::bench

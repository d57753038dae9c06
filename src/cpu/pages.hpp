// One thread's share of the work, on the best SIMD target that the CPU has.
#pragma once

#include "plan/trials.hpp"

namespace bitfold::cpu {

/// Consecutive pages of one segment.
struct PageRun {
  const SegmentJob* job;
  std::uint32_t first;
  std::uint32_t count;
};

/// Writes the pages to `out`, which holds `kMaxPageWords` for each and `kRecordSlackWords` more, and
/// where each one ends, in words, to `ends`. `destination` is about where they will be copied to, which is
/// prefetched, or null.
void encode_pages(PageRun run, const std::byte* values, const Precision& precision, const Intake& intake,
                  std::uint32_t* out, std::uint32_t* ends, const std::byte* destination);

/// Where a segment is decoded to, and with what.
struct Outlet {
  std::byte* values = nullptr;  ///< Of the segment's first value, wanted or not.
  std::uint64_t step = 0;
  void* validity = nullptr;
  std::int64_t first_bit = 0;
  const std::byte* entries = nullptr;  ///< Of its dictionary.
  std::uint32_t entry_count = 0;
};

Faults decode_pages(PageRun run, Stretch segment, const Outlet& outlet);

Score measure(const Sampling& sampling, const Program& program, std::uint64_t* moments);
Extremes extremes(const Scan& scan);

}  // namespace bitfold::cpu

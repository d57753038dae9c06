// One thread's share of the work, on the best SIMD target that the CPU has.
#pragma once

#include "plan/work.hpp"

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
void encode_pages(PageRun run, const std::byte* values, const Precision& precision, std::uint32_t* out,
                  std::uint32_t* ends, const std::byte* destination);

/// False if a page is damaged.
bool decode_pages(PageRun run, Stretch segment, std::uint64_t step, std::byte* values);

std::uint32_t measure(const Trial& trial);
Extremes extremes(const Scan& scan);

}  // namespace bitfold::cpu

// Cutting work into tasks for threads.
#pragma once

#include <algorithm>

#include "cpu/pages.hpp"
#include "cpu/threads.hpp"

namespace bitfold::cpu {

/// Pages for one task: 1 MiB of values, whose coded form stays in the second cache until it is placed.
inline constexpr std::uint32_t kRunPages = 32;

/// Starting a thread takes about as long as coding this many pages.
inline constexpr std::size_t kPagesPerThread = 16;

inline unsigned threads_for(std::size_t page_count, unsigned requested) {
  if (page_count < 2 * kPagesPerThread) return 1;
  return static_cast<unsigned>(std::min<std::size_t>(page_count / kPagesPerThread, thread_limit(requested)));
}

/// Cuts the work into tasks, several for each thread so that they finish together.
struct Schedule {
  std::vector<PageRun> runs;
  unsigned threads;
  std::uint32_t run_pages;

  Schedule(const Work& work, unsigned requested) {
    const std::uint32_t page_count = work.passes[0].page_count + work.passes[1].page_count;
    threads = threads_for(page_count, requested);
    run_pages = std::clamp(page_count / (4 * threads), 1U, kRunPages);
    for (const Pass& pass : work.passes) {
      for (const SegmentJob& job : pass.segments) {
        const std::uint32_t count = job.wanted_page_count();
        for (std::uint32_t i = 0; i < count; i += run_pages) {
          runs.push_back({&job, job.first_wanted_page() + i, std::min(run_pages, count - i)});
        }
      }
    }
  }
};

}  // namespace bitfold::cpu

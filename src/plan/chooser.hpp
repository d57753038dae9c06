// Picks each segment's layout and pipeline by exact coded size on a fixed sample. Only integers are
// compared, so both back ends choose alike.
#pragma once

#include "plan/executor.hpp"

namespace bitfold {

struct SegmentData {
  const void* values;  ///< The segment's own, in the executor's memory.
  Segment segment;
  const Recipe* recipe;
  Intake intake{};
};

struct Verdict {
  Choice choice;
  std::uint64_t expected_bytes = 0;  ///< A guess from the sample.
};

/// A segment's verdict does not depend on the others; they only share launches.
std::vector<Verdict> choose(std::span<const SegmentData> segments, Executor& executor);

}  // namespace bitfold

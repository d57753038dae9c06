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
  bool has_masks = false;            ///< In many of its tiles, which then take longer code.

  /// No sample can promise that a dense choice is the smaller. So it is on probation, beside the fast one and
  /// its exact size, until its own size is known.
  struct Rival {
    Choice choice;
    std::uint64_t bytes;
  };
  std::optional<Rival> rival{};

  /// Ends that. Returns whether the rival took over.
  bool settle(std::uint64_t segment_bytes);
};

/// A segment's verdict does not depend on the others; they only share launches.
std::vector<Verdict> choose(std::span<const SegmentData> segments, Executor& executor);

/// Codes the segments, and keeps nothing but their sizes.
std::vector<std::uint64_t> exact_bytes(std::span<const SegmentData> segments, std::span<const Choice> choices,
                                       Executor& executor);

}  // namespace bitfold

#pragma once

#include "plan/candidates.hpp"
#include "plan/chooser.hpp"

namespace bitfold {

/// Settles the open parameters that have too many values to try with every other. Those of a stage go one
/// after the other, each for all the pipelines of a segment's roster that have it.
void tune(std::span<const SegmentData> segments, std::vector<Roster>& rosters, Executor& executor);

}  // namespace bitfold

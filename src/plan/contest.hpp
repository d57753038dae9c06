#pragma once

#include "plan/candidates.hpp"
#include "plan/race.hpp"

namespace bitfold {

/// The winner among each segment's roster, or nothing where that is empty.
std::vector<Race> run_contest(std::span<const SegmentData> segments, std::vector<Roster> rosters,
                              Executor& executor);

}  // namespace bitfold

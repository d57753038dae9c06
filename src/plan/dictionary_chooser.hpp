#pragma once

#include "plan/chooser.hpp"

namespace bitfold {

/// Gives a dictionary to each segment whose text asks for one, and to those that one would shrink enough.
/// A sample says where that is likely; the dictionary is then made, and its codes and values are measured.
void consider_dictionaries(std::span<const SegmentData> segments, std::vector<Verdict>& verdicts,
                           Executor& executor);

}  // namespace bitfold

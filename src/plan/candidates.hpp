// The layouts and pipelines that are worth measuring.
#pragma once

#include "plan/pipeline_text.hpp"

namespace bitfold {

const std::vector<Program>& default_programs(Bound::Kind bound);

/// At least one, all legal for the segment. Earlier ones win ties, so the most general come first.
std::vector<Choice> candidates(const Segment& segment, const PipelineRequest& request,
                               const std::vector<Program>& programs);

}  // namespace bitfold

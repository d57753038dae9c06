// The layouts and pipelines that are worth measuring.
#pragma once

#include "plan/pipeline_text.hpp"

namespace bitfold {

struct Contender {
  std::vector<StageRequest> stages;
  bool uses_neighbours = true;  ///< If not, only a line is tried.
};

/// Earlier pipelines win ties, so the quickest come first.
using Roster = std::vector<Contender>;

Roster default_roster(Type type, Bound::Kind bound);
/// For the codes of a dictionary, and for its values.
Roster code_roster();
Roster entry_roster(const Segment& segment, std::uint32_t capacity);
/// The one that a text asks for.
Roster roster_of(const StageRequests& stages, bool needs_line);
/// What a field falls back on where its bound gains nothing.
Roster lossless_field_roster();

/// The layout that the text asks for, or a line where it names none or one that does not fit the segment.
TileLayout plain_layout(const Segment& segment, const PipelineRequest& request);

/// At least one, all legal for the segment. Earlier ones win ties, so the most general layouts come first.
std::vector<Choice> candidates(const Segment& segment, const PipelineRequest& request, const Roster& roster);

}  // namespace bitfold

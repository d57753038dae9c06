// The layouts and pipelines that are worth measuring.
#pragma once

#include "plan/pipeline_text.hpp"

namespace bitfold {

struct Contender {
  std::vector<StageRequest> stages;
  bool uses_neighbours = true;        ///< If not, only a line is tried.
  std::vector<TileLayout> layouts{};  ///< Where there are any, they take the place of the usual ones.
  bool operator==(const Contender&) const = default;
};

/// Earlier pipelines win ties, so the quickest come first.
using Roster = std::vector<Contender>;

Roster default_roster(Type type, Bound::Kind bound);
/// For the codes of a dictionary, and for its values.
Roster code_roster(Level level);
Roster entry_roster(const Segment& segment, std::uint32_t capacity);
/// The one that a text asks for.
Roster roster_of(const StageRequests& stages, bool needs_line);
/// What a field falls back on where its bound gains nothing.
Roster lossless_field_roster();
/// These two follow `maps` with dense stages. The first is for finding a layout, and empty where there is no
/// choice.
Roster scout_roster(const Segment& segment, const PipelineRequest& request, const StageRequests& maps);
Roster dense_roster(const Segment& segment, const StageRequests& maps,
                    const std::vector<TileLayout>& layouts);

/// The layout that the text asks for, or a line where it names none or one that does not fit the segment.
TileLayout plain_layout(const Segment& segment, const PipelineRequest& request);

/// All are legal for the segment. Earlier ones win ties, so the most general layouts come first.
std::vector<Choice> candidates(const Segment& segment, const PipelineRequest& request,
                               const Contender& contender);

}  // namespace bitfold

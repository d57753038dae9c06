// From a frame to the index of its tiles.
#pragma once

#include "api/planning.hpp"
#include "view/call.hpp"

namespace bitfold::view {

/// Gives the back end's memory for as long as the index must last.
using Keep = std::function<std::byte*(std::size_t bytes)>;

/// Checks and indexes the frame's pages, and decodes its dictionaries. With `tiles`, which has those that are
/// wanted of each segment in rising order, it takes only the segments that have any, and of those only these
/// tiles' pages.
Indexed index_frame(Call& call, std::span<const std::byte> frame, const FrameChoices& stored,
                    const Keep& keep, const std::vector<std::vector<std::uint32_t>>* tiles = nullptr);

/// Throws what a visit found wrong.
void check_faults(const Totals& totals);

/// The part must be a box of the segment's shape.
SegmentBox box_of(std::span<const Interval> part, std::span<const std::uint64_t> shape,
                  std::uint64_t first_position);

/// The name of one in the frame, if there is any.
std::optional<std::string_view> find_user_stage(const FrameChoices& stored);

}  // namespace bitfold::view

// Which segments, tiles and values a box of an array has.
#pragma once

#include "format/tiling.hpp"

namespace bitfold {

/// The values of a legal region, if they lie side by side in the array.
std::optional<Interval> stretch_of(const ArraySpec& spec, const Region& region);

/// From the segment of its first value to that of its last.
Interval segments_of(const ArraySpec& spec, const Region& region);

/// The part of the region that lies in the segment, in the segment's own indices.
std::optional<Region> overlap(const Region& region, const Segment& segment);

/// The numbers of the tiles that such a part touches, rising.
std::vector<std::uint32_t> touched_tiles(const Region& box, const Segment& segment, const TileLayout& layout);

}  // namespace bitfold

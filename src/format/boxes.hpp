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

/// Calls f(first, count) for each stretch of consecutive values in a box, in order.
template <class F>
void for_each_stretch(std::span<const Interval> box, std::span<const std::uint64_t> shape, F f) {
  std::size_t rank = shape.size();
  std::uint64_t inner = 1;
  for (; rank > 0 && box[rank - 1].end - box[rank - 1].begin == shape[rank - 1]; --rank)
    inner *= shape[rank - 1];
  if (rank == 0) return f(0, inner);
  const auto descend = [&](auto& self, std::size_t axis, std::uint64_t outer) -> void {
    const auto [begin, end] = box[axis];
    if (axis + 1 == rank) return f((outer * shape[axis] + begin) * inner, (end - begin) * inner);
    for (std::uint64_t i = begin; i < end; ++i) self(self, axis + 1, outer * shape[axis] + i);
  };
  descend(descend, 0, 0);
}

}  // namespace bitfold

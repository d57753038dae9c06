#include "view/region.hpp"

#include "format/boxes.hpp"
#include "view/indexer.hpp"

namespace bitfold::view {

bool decode_region(std::span<const std::byte> frame, const FrameChoices& stored, const Region& region,
                   std::byte* values, const Backend& backend) {
  if (find_user_stage(stored)) return false;
  const Segmentation segments(stored.header.spec);
  std::vector<std::vector<std::uint32_t>> touched(segments.size());
  std::vector<std::uint32_t> tiles;
  std::vector<SegmentBox> boxes;
  std::uint32_t first_tile = 0;
  std::uint64_t position = 0;
  const auto [begin, end] = segments_of(stored.header.spec, region);
  for (auto number = static_cast<std::uint32_t>(begin); number < end; ++number) {
    const Segment segment = segments[number];
    const std::optional<Region> part = overlap(region, segment);
    if (!part) continue;
    const TileLayout& layout = stored.choices[number].layout;
    touched[number] = touched_tiles(*part, segment, layout);
    for (const std::uint32_t tile : touched[number]) tiles.push_back(first_tile + tile);
    first_tile += tiling_of(segment, layout)->tile_count;
    boxes.push_back(box_of(*part, segment.shape, position));
    position += region_spec({segment.type, segment.shape}, *part).value_count();
  }
  if (tiles.empty()) return true;
  Call call(backend, backend.execution);
  const Indexed indexed = index_frame(call, frame, stored, in_scratch(call), &touched);
  check_faults(
      call->visit(indexed, CopyBoxes{call.send(tiles), call.send(boxes), {values, nullptr}}, tiles.size()));
  return true;
}

}  // namespace bitfold::view

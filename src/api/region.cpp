#include "api/region.hpp"

#include <algorithm>

#include "api/frame_walker.hpp"
#include "cpu/coding.hpp"
#include "cpu/executor.hpp"
#include "cpu/memory.hpp"

namespace bitfold {
namespace {

/// The part of the region that lies in the segment, in the segment's own indices.
std::optional<Region> overlap(const Region& region, const Segment& segment) {
  Region box;
  for (std::size_t axis = 0; axis < segment.shape.size(); ++axis) {
    const std::uint64_t origin = segment.origin[axis];
    const Interval wanted =
        axis < region.size() ? region[axis] : Interval{origin, origin + segment.shape[axis]};
    const std::uint64_t begin = std::max(wanted.begin, origin);
    const std::uint64_t end = std::min(wanted.end, origin + segment.shape[axis]);
    if (begin >= end) return std::nullopt;
    box.push_back({begin - origin, end - origin});
  }
  return box;
}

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

/// The first index of each tile that the box touches, along the axis that these axes fold into.
std::vector<std::uint32_t> touched_tiles(std::span<const Interval> box, std::span<const std::uint64_t> shape,
                                         std::uint32_t side) {
  std::vector<std::uint32_t> starts;
  for_each_stretch(box, shape, [&](std::uint64_t first, std::uint64_t count) {
    for (auto start = static_cast<std::uint32_t>(first / side * side); start < first + count; start += side) {
      if (starts.empty() || starts.back() != start) starts.push_back(start);
    }
  });
  return starts;
}

std::vector<cpu::PageRun> touched_pages(const Region& box, const SegmentRecord& record,
                                        const SegmentJob& job) {
  const TileLayout& layout = record.choice.layout;
  const std::size_t x_begin = box.size() - layout.x_axes;
  const std::size_t y_begin = x_begin - layout.y_axes;
  const auto along = [&](std::size_t first, std::size_t count, std::uint32_t side) {
    return touched_tiles(std::span(box).subspan(first, count),
                         std::span(record.segment.shape).subspan(first, count), side);
  };
  const Xyz sides = layout.shape.sides();
  const auto fast = along(x_begin, layout.x_axes, layout.transposed ? sides.y : sides.x);
  const auto middle = along(y_begin, layout.y_axes, layout.transposed ? sides.x : sides.y);

  std::vector<cpu::PageRun> runs;
  for (const std::uint32_t z : along(0, y_begin, sides.z)) {
    for (const std::uint32_t j : middle) {
      for (const std::uint32_t i : fast) {
        const std::uint32_t page =
            job.tiling.tile_at(layout.transposed ? Xyz{j, i, z} : Xyz{i, j, z}) / page_tiles(job.type);
        const std::uint32_t end = runs.empty() ? 0 : runs.back().first + runs.back().count;
        if (page < end) continue;
        if (runs.empty() || page > end || runs.back().count == cpu::kRunPages)
          runs.push_back({&job, page, 0});
        ++runs.back().count;
      }
    }
  }
  return runs;
}

/// Reads all that the runs need of a segment to the places that it has in the whole.
void read_runs(Input& frame, const SegmentRecord& record, std::span<const cpu::PageRun> runs,
               std::byte* segment) {
  const auto read = [&](std::uint64_t begin, std::uint64_t end) {
    if (begin > end || end > record.bytes ||
        !frame.read(record.offset + begin, {segment + begin, end - begin})) {
      throw_damaged("the index of segment " + std::to_string(record.segment.number) + " is wrong");
    }
  };
  const SegmentJob& job = *runs.front().job;
  read(0, job.index_entry(0));
  read(std::uint64_t{4} * job.prefix_words(), 4 * job.page_start(segment, 0));
  for (const cpu::PageRun& run : runs) {
    read(job.index_entry(run.first) - 4, job.index_entry(run.first + run.count));
    read(4 * job.page_start(segment, run.first), 4 * job.page_end(segment, run.first + run.count - 1));
  }
}

}  // namespace

ArraySpec region_spec(const ArraySpec& spec, const Region& region) {
  if (region.size() > spec.shape.size()) {
    throw Error(Status::invalid_argument, "the region has " + std::to_string(region.size()) +
                                              " axes, and the array " + std::to_string(spec.shape.size()));
  }
  ArraySpec part = spec;
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    const auto [begin, end] = region[axis];
    if (begin > end || end > spec.shape[axis]) {
      throw Error(Status::invalid_argument,
                  "the region " + std::to_string(begin) + ":" + std::to_string(end) + " is outside axis " +
                      std::to_string(axis) + ", of length " + std::to_string(spec.shape[axis]));
    }
    part.shape[axis] = end - begin;
  }
  return part;
}

std::optional<Interval> stretch_of(const ArraySpec& spec, const Region& region) {
  Interval stretch{0, 1};
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    const std::uint64_t extent = spec.shape[axis];
    const Interval part = axis < region.size() ? region[axis] : Interval{0, extent};
    if (part.begin == part.end) return Interval{};
    if (stretch.end - stretch.begin > 1 && part.end - part.begin < extent) return std::nullopt;
    stretch = {stretch.begin * extent + part.begin, (stretch.end - 1) * extent + part.end};
  }
  return stretch;
}

void decompress_region(Input& frame, const StoredHeader& header, const Region& region, Output& values,
                       const Execution& execution) {
  const ArraySpec part = region_spec(header.spec, region);
  ValidityOutput validity(part);
  const std::size_t element_bytes = type_bytes(header.spec.type);
  const auto executor = cpu::make_executor(execution.threads, execution.stream);
  const Recipe recipe = Recipe::of(header);
  FrameWalker walker(frame, header);
  while (values.written() < part.byte_count()) {
    const SegmentRecord record = walker.next();
    const std::optional<Region> box = overlap(region, record.segment);
    if (!box) continue;
    Work work;
    work.add_piece(recipe, record.segment, record.choice);
    const auto runs = touched_pages(*box, record, work.passes[has_wide_words(part.type)].segments.front());

    // Both buffers have the size of the segment, but only the parts that are touched take memory or time.
    cpu::Block copy;
    const std::byte* coded = frame.memory() != nullptr ? frame.memory() + record.offset : nullptr;
    if (coded == nullptr || frame.place().is_device()) {
      copy = cpu::allocate(record.bytes);
      coded = copy.get();
      if (frame.size()) {
        read_runs(frame, record, runs, copy.get());
      } else {
        walker.read(record, copy.get());
      }
    }
    const cpu::Block decoded = cpu::allocate(record.segment.byte_count());
    const cpu::Block bits = cpu::allocate(validity.bytes_for(record.segment));
    Outcome outcome;
    cpu::decode(work, runs, {nullptr, {coded, record.bytes, decoded.get(), nullptr, bits.get()}}, &outcome,
                execution.threads);
    check(outcome);
    std::size_t packed_bytes = 0;
    for_each_stretch(*box, record.segment.shape, [&](std::uint64_t first, std::uint64_t count) {
      std::memmove(decoded.get() + packed_bytes, decoded.get() + first * element_bytes,
                   count * element_bytes);
      packed_bytes += count * element_bytes;
      validity.append({bits.get(), first}, count);
    });
    values.write({decoded.get(), packed_bytes}, *executor);
  }
  validity.write(values, *executor);
}

}  // namespace bitfold

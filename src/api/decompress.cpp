// The calls that read frames in memory.
#include <algorithm>

#include "api/frame_walker.hpp"
#include "api/pieces.hpp"
#include "api/planning.hpp"
#include "api/region.hpp"
#include "bitfold/bitfold.hpp"
#include "cpu/memory.hpp"

namespace bitfold {
namespace {

using Frames = std::span<const std::span<const std::byte>>;
using Arrays = std::span<const std::span<std::byte>>;

void check_room(std::span<std::byte> array, const ArraySpec& spec) {
  if (array.size() < spec.byte_count()) {
    throw Error(Status::buffer_too_small, "the buffer has " + std::to_string(array.size()) +
                                              " bytes, and the values need " +
                                              std::to_string(spec.byte_count()));
  }
  check_array_pointer(array.data(), spec);
}

void decompress_in_place(Frames frames, Arrays arrays, Executor& executor) {
  const Planned planned = plan_frames(frames, executor);
  std::vector<DecompressItem> items;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    about_item(i, frames.size(), [&] { check_room(arrays[i], planned.specs[i]); });
    items.push_back({frames[i].data(), frames[i].size(), arrays[i].data()});
  }
  const std::vector<Outcome> outcomes = executor.decompress(planned.work, items);
  for (std::size_t i = 0; i < frames.size(); ++i) about_item(i, frames.size(), [&] { check(outcomes[i]); });
}

}  // namespace

FrameInfo inspect(std::span<const std::byte> frame, const Execution& execution) {
  Input input(frame, execution.stream);
  const StoredHeader header = read_frame_header(input);
  return FrameWalker(input, header).finish();
}

Buffer decompress(std::span<const std::byte> frame, const Execution& execution) {
  Input input(frame, execution.stream);
  const std::uint64_t size = read_frame_header(input).spec.byte_count();
  const cuda::Place place = input.place();
  Buffer array(place.is_device() ? cuda::allocate(size, place.device) : cpu::allocate(size), size,
               place.is_device());
  decompress(frame, {array.data(), size}, execution);
  return array;
}

void decompress(std::span<const std::byte> frame, std::span<std::byte> array, const Execution& execution) {
  Input input(frame, execution.stream);
  const cuda::Place array_place = cuda::place_of(array.data());
  Backend::for_data(execution, {input.place(), array_place}, array.size()).run([&](const Backend& backend) {
    if (backend.owns(input.place()) && backend.owns(array_place)) {
      return decompress_in_place({&frame, 1}, {&array, 1}, *backend.executor());
    }
    const StoredHeader header = read_frame_header(input);
    check_room(array, header.spec);
    Output output(array);
    decompress_in_pieces(input, header, output, backend);
  });
}

void decompress(std::span<const std::byte> frame, const Region& region, std::span<std::byte> values,
                const Execution& execution) {
  Input input(frame, execution.stream);
  const StoredHeader header = read_frame_header(input);
  check_room(values, region_spec(header.spec, region));
  Output output(values);
  decompress_region(input, header, region, output, execution);
}

void decompress(Frames frames, Arrays arrays, const Execution& execution) {
  if (frames.size() != arrays.size())
    throw Error(Status::invalid_argument, "there must be one array for each frame");
  if (frames.empty()) return;
  Backend::for_data(execution, {Input(frames.front(), execution.stream).place()}, 0)
      .run([&](const Backend& backend) {
        const auto is_owned = [&](auto bytes) {
          return bytes.empty() || backend.owns(cuda::place_of(bytes.data()));
        };
        if (std::ranges::all_of(frames, is_owned) && std::ranges::all_of(arrays, is_owned)) {
          return decompress_in_place(frames, arrays, *backend.executor());
        }
        for (std::size_t i = 0; i < frames.size(); ++i) {
          about_item(i, frames.size(), [&] { decompress(frames[i], arrays[i], execution); });
        }
      });
}

}  // namespace bitfold

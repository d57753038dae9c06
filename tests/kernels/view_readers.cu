#include "bitfold/device.cuh"
#include "cuda/runtime.hpp"
#include "kernels.hpp"

namespace bitfold::test {
namespace {

constexpr unsigned kWarps = 2;

template <class T>
struct Shared {
  BlockTiles<T, kWarps> tiles;
  T values[kWarps][kTileValues];
};

template <class T, class Pipeline>
struct Arguments {
  DeviceView<T, Pipeline> view;
  ViewReading reading;
};

template <class T, class Pipeline>
__global__ void read_view(const Arguments<T, Pipeline> arguments) {
  const DeviceView<T, Pipeline>& view = arguments.view;
  const Way way = arguments.reading.way;
  auto& shared = cuda::shared_memory<Shared<T>>();
  const auto add = [&](std::uint64_t index, T value) {
    add_atomically(arguments.reading.values[index], 1 + std::uint64_t{bits_as<WordFor<T>>(value)});
  };
  const unsigned warp = threadIdx.x / kLanes;
  const std::uint32_t first = blockIdx.x * kWarps;
  if (way == Way::block) {
    const unsigned count = view.read_tiles(first, shared.tiles);
    for (unsigned i = threadIdx.x; i < count * kTileValues; i += blockDim.x) {
      const unsigned tile = i / kTileValues;
      const unsigned place = i % kTileValues;
      if (shared.tiles.is_valid(tile, place))
        add(view.index(first + tile, place), shared.tiles.value(tile, place));
    }
  } else if (way == Way::thread) {
    // One in 97, since each may take a whole tile.
    for (std::uint64_t i = 97 * threadIdx.x; blockIdx.x == 0 && i < view.size(); i += 97 * blockDim.x) {
      if (const auto [value, is_null] = view.read_value(i); !is_null) add(i, value);
    }
  } else if (first + warp >= view.tile_count()) {
    return;
  } else if (way == Way::registers) {
    const LaneValues<T> tile = view.read_tile(first + warp, shared.tiles.scratch[warp]);
    tile.for_each([&](T value, unsigned row) { add(tile.index(row), value); });
  } else {
    const LanePlaces places = view.read_tile(first + warp, shared.tiles.scratch[warp], shared.values[warp]);
    for (unsigned row = 0; row < kRows; ++row) {
      if (places.is_valid(row))
        add(places.index(row), shared.values[warp][row * kLanes + threadIdx.x % kLanes]);
    }
  }
}

template <class T, class Pipeline>
void launch(const View& view, const ViewReading& reading) {
  cuda::Kernel<Arguments<T, Pipeline>>{read_view<T, Pipeline>, kWarps * kLanes, sizeof(Shared<T>)}.launch(
      divide_up(view.tile_count(), kWarps), nullptr, {DeviceView<T, Pipeline>(view), reading});
}

}  // namespace

void read_any_view(const View& view, const ViewReading& reading) {
  launch<std::uint32_t, BuiltinStages>(view, reading);
}

void read_decimal_view(const View& view, const ViewReading& reading) {
  launch<double, WithNulls<OnLines<Preset<Type::f64, Alp, FrameOfReference, FastLanes>>>>(view, reading);
}

}  // namespace bitfold::test

#include "bitfold/cuda/warp.cuh"
#include "cuda/view/kernels.hpp"

namespace bitfold::cuda {
namespace {

constexpr unsigned kChoreThreads = 256;

template <class Chore>
struct ChoreArguments {
  Chore chore;
  Interval items;
};

template <class Chore>
constexpr unsigned kItemThreads = std::is_invocable_v<Chore, std::uint64_t> ? 1 : kLanes;

template <class Chore>
__global__ void __launch_bounds__(kChoreThreads)
    do_chore(const __grid_constant__ ChoreArguments<Chore> arguments) {
  const std::uint64_t item =
      arguments.items.begin + (std::uint64_t{blockIdx.x} * kChoreThreads + threadIdx.x) / kItemThreads<Chore>;
  if (item >= arguments.items.end) return;
  if constexpr (kItemThreads<Chore> == 1) {
    arguments.chore(item);
  } else {
    arguments.chore.template run<Warp>(item);
  }
}

template <class Chore>
void launch(const Chore& chore, std::uint64_t item_count, Stream stream) {
  constexpr std::uint64_t kGridItems = std::uint64_t{1} << 32;
  for (std::uint64_t first = 0; first < item_count; first += kGridItems) {
    const std::uint64_t count = lesser(item_count - first, kGridItems);
    Kernel<ChoreArguments<Chore>>{do_chore<Chore>, kChoreThreads}.launch(
        divide_up(count * kItemThreads<Chore>, kChoreThreads), stream, {chore, {first, first + count}});
  }
}

}  // namespace

void launch_chore(const view::Chore& chore, std::uint64_t item_count, Stream stream) {
  std::visit([&](const auto& which) { launch(which, item_count, stream); }, chore);
}

}  // namespace bitfold::cuda

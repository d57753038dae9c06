#include "bitfold/bp32.cuh"
#include "cuda/runtime.hpp"
#include "kernels.hpp"

namespace bitfold::test {
namespace {

__global__ void read_stream(const Bp32Reading reading) {
  const auto add = [&](std::uint32_t index, std::uint32_t value) {
    atomicAdd(reading.values + index, value);
  };
  const bool is_whole =
      reading.team == Team::thread ? bp32::decode(reading.stream, add)
      : reading.team == Team::warp
          ? bp32::decode_by_warp(reading.stream, add)
          : bp32::decode_by_block(reading.stream, cuda::shared_memory<bp32::BlockScratch>(), add);
  if (is_whole) atomicAdd(reading.whole_count, 1);
}

}  // namespace

void read_bp32(const Bp32Reading& reading, unsigned thread_count) {
  cuda::Kernel<Bp32Reading>{read_stream, thread_count, sizeof(bp32::BlockScratch)}.launch(1, nullptr,
                                                                                          reading);
}

}  // namespace bitfold::test

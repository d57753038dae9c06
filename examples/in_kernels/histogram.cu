// A histogram of a compressed field, whose values never reach global memory, beside the same kernel on raw
// values.
#include "support.cuh"

namespace {

constexpr unsigned kBins = 256;
constexpr std::uint64_t kSide = 512;
constexpr std::uint64_t kValueCount = 2 * kSide * kSide * kSide;

/// Without this, the view would take a frame with any pipeline.
using Pipeline = bitfold::Preset<bitfold::Type::f32, bitfold::Quantize, bitfold::Lorenzo, bitfold::Groups>;

/// Of values in [-2, 2).
template <class Field>
__global__ void __launch_bounds__(kWarps * 32, 4) histogram(const Field field, unsigned* counts) {
  __shared__ bitfold::TileScratch<float> scratch[kWarps];
  __shared__ unsigned bins[kBins];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const unsigned warp = threadIdx.x / 32;
  for (unsigned number = blockIdx.x * kWarps + warp; number < field.tile_count();
       number += gridDim.x * kWarps) {
    field.read_tile(number, scratch[warp]).for_each([&](float value, unsigned /*row*/) {
      atomicAdd(&bins[min(static_cast<unsigned>(fmaf(value, kBins / 4, kBins / 2)), kBins - 1)], 1);
    });
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

__global__ void generate(float* values) {
  const std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const auto wave = [](std::uint64_t at, float length) {
    return sinf(static_cast<float>(at % kSide) / length);
  };
  values[i] = wave(i, 9) * wave(i / kSide, 14) + 0.9F * wave(i / kSide / kSide, 23) +
              static_cast<float>(scramble(i)) * 1e-12F;
}

template <class Field>
std::pair<std::vector<unsigned>, float> run(const Field& field) {
  const auto counts = on_device<unsigned>(kBins);
  const int blocks = block_count(histogram<Field>);
  const float time = milliseconds([&] {
    check(cudaMemsetAsync(counts.get(), 0, sizeof(unsigned) * kBins));
    histogram<<<blocks, kWarps * 32>>>(field, counts.get());
  });
  return {download(counts.get(), kBins), time};
}

}  // namespace

int main() try {
  if (const auto reason = bitfold::cuda_unavailable_reason())
    return std::cout << "No GPU: " << *reason << '\n', kNoGpu;
  const auto values = on_device<float>(kValueCount);
  generate<<<kValueCount / 256, 256>>>(values.get());
  const bitfold::Buffer frame = bitfold::compress(
      {values.get(), {bitfold::Type::f32, {2 * kSide, kSide, kSide}}}, {bitfold::Bound::range(1e-3)});
  bitfold::decompress(frame, std::as_writable_bytes(std::span(values.get(), kValueCount)));

  const bitfold::View view(frame);
  const auto [counts, time] = run(bitfold::DeviceView<float, Pipeline>(view));
  const auto [raw_counts, raw_time] = run(RawArray<float>{values.get(), kValueCount / 1024});
  std::cout << "1 GiB, compressed " << 4.0 * kValueCount / frame.size() << " times: " << time << " ms, and "
            << raw_time << " ms on raw values\n";
  if (counts != raw_counts) throw std::runtime_error("the histograms differ");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

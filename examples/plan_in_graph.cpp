// Plans once, captures compression and decompression in a CUDA graph, and replays it on changing data.
#include <cuda_runtime.h>

#include <algorithm>
#include <bitfold/bitfold.hpp>
#include <cmath>
#include <iostream>

namespace {

constexpr std::uint64_t kValueCount = 1 << 20;
constexpr double kError = 1e-3;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Value>
std::shared_ptr<Value> on_device(std::size_t count) {
  Value* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(Value)));
  return {data, cudaFree};
}

template <class Value>
std::vector<Value> download(const Value* data, std::size_t count) {
  std::vector<Value> values(count);
  check(cudaMemcpy(values.data(), data, count * sizeof(Value), cudaMemcpyDeviceToHost));
  return values;
}

/// Stands for a step of a simulation.
std::vector<float> advance(float* field, int step) {
  std::vector<float> values(kValueCount);
  for (std::size_t i = 0; i < kValueCount; ++i) values[i] = float(step) * std::sin(float(i) / 300);
  check(cudaMemcpy(field, values.data(), kValueCount * sizeof(float), cudaMemcpyHostToDevice));
  return values;
}

}  // namespace

int main() try {
  if (const auto reason = bitfold::cuda_unavailable_reason()) {
    std::cout << "skipped: " << *reason << '\n';
    return 77;
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  const auto field = on_device<float>(kValueCount);
  advance(field.get(), 1);

  // Planning samples the data and synchronises, so it comes before the capture, as does all allocation.
  const bitfold::ArraySpec spec{bitfold::Type::f32, {kValueCount}};
  const auto plan =
      bitfold::Plan::for_array({field.get(), spec}, {.bound = bitfold::Bound::absolute(kError)});
  const std::uint64_t capacity = bitfold::max_frame_bytes(spec);
  const auto frame = on_device<std::byte>(capacity);
  const auto workspace = on_device<std::byte>(plan.workspace_bytes());
  const auto restored = on_device<float>(kValueCount);
  const auto outcomes = on_device<bitfold::Outcome>(2);

  // The frame's size stays on the device: decoding reads it from the outcome of encoding.
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  plan.compress({field.get(), frame.get(), capacity}, outcomes.get(),
                {workspace.get(), plan.workspace_bytes()}, stream);
  plan.decompress({frame.get(), capacity, restored.get(), outcomes.get()}, outcomes.get() + 1, stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph, 0));

  for (int step = 1; step <= 3; ++step) {
    const std::vector<float> original = advance(field.get(), step);
    check(cudaGraphLaunch(replay, stream));
    check(cudaStreamSynchronize(stream));

    const std::vector<bitfold::Outcome> results = download(outcomes.get(), 2);
    for (const bitfold::Outcome& outcome : results) bitfold::check(outcome);
    std::cout << "step " << step << ": " << spec.byte_count() << " bytes became " << results[0].frame_bytes
              << '\n';
    const auto is_close = [](double before, double after) { return std::abs(before - after) <= kError; };
    if (!std::ranges::equal(original, download(restored.get(), kValueCount), is_close)) return 1;
  }
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

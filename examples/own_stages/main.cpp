// Runs two stages of its own between built-in ones: on the CPU and, if nvcc compiles this file, in one kernel
// each way on a GPU. Given a path, it leaves the frame there.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>

#include "gray.hpp"
#include "rows.hpp"

#ifdef __CUDACC__
#include <bitfold/extend.cuh>
#endif

namespace {

/// Whether a GPU can run the pipeline.
bool register_all() {
  bitfold::register_stages<Gray, Rows>();
#ifdef __CUDACC__
  using Fused = bitfold::Preset<bitfold::Type::u32, Gray, bitfold::Delta, bitfold::Zigzag, Rows>;
  bitfold::register_kernels<bitfold::OnLines<Fused>>();
  return !bitfold::cuda_unavailable_reason();
#else
  return false;
#endif
}

bitfold::Buffer round_trip(const std::vector<std::uint32_t>& codes, bitfold::Device device) {
  const bitfold::Options options{
      .pipeline = bitfold::PipelineBuilder().then<Gray>().then("delta").then("zigzag").then<Rows>()};
  bitfold::Buffer frame =
      bitfold::compress({codes.data(), {bitfold::Type::u32, {codes.size()}}}, options, {device});
  std::vector<std::uint32_t> restored(codes.size());
  bitfold::decompress(frame, std::as_writable_bytes(std::span(restored)), {device});
  if (restored != codes) throw std::runtime_error("the values changed");
  return frame;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool has_gpu = register_all();
  std::vector<std::uint32_t> codes;
  for (int i = 0; i < 1'000'000; ++i) {
    const auto angle = static_cast<std::uint32_t>(1e6 * (1 + std::sin(i / 2e4)));
    codes.push_back(angle ^ angle >> 1);
  }

  const bitfold::Buffer frame = round_trip(codes, bitfold::Device::cpu);
  std::cout << bitfold::inspect(frame).pipelines.front().text << ": " << 4 * codes.size() << " bytes became "
            << frame.size() << '\n';
  if (has_gpu) {
    const bitfold::Buffer from_gpu = round_trip(codes, bitfold::Device::cuda);
    if (!std::ranges::equal(std::span<const std::byte>(from_gpu), std::span<const std::byte>(frame)))
      throw std::runtime_error("the GPU's frame differs");
    std::cout << "The GPU gives the same bytes\n";
  }
  if (argc > 1) {
    std::ofstream file(argv[1], std::ios::binary);
    if (!file.write(reinterpret_cast<const char*>(frame.data()), std::streamsize(frame.size())).flush())
      throw std::runtime_error("cannot write the frame");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// What the two examples share: memory, a clock, and raw arrays that a kernel reads as it does views.
#pragma once

#include <algorithm>
#include <bitfold/device.cuh>
#include <iostream>

inline constexpr unsigned kWarps = 8;
inline constexpr int kNoGpu = 77;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
std::shared_ptr<T> on_device(std::size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  return {data, cudaFree};
}

template <class T>
std::vector<T> download(const T* data, std::size_t count) {
  std::vector<T> values(count);
  check(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

/// As many as run at once.
template <class Kernel>
int block_count(Kernel kernel) {
  int blocks = 0;
  int threads = 0;
  check(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, 0, kWarps * 32));
  return blocks * threads / static_cast<int>(kWarps * 32);
}

/// The median of 11, after one to warm up.
template <class Enqueue>
float milliseconds(Enqueue enqueue) {
  cudaEvent_t begin = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&begin));
  check(cudaEventCreate(&end));
  std::vector<float> times(12);
  for (float& time : times) {
    check(cudaEventRecord(begin));
    enqueue();
    check(cudaGetLastError());
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, begin, end));
  }
  check(cudaEventDestroy(begin));
  check(cudaEventDestroy(end));
  std::sort(times.begin() + 1, times.end());
  return times[6];
}

__device__ inline std::uint32_t scramble(std::uint64_t number) {
  number = (number + 1) * 0x9E3779B97F4A7C15;
  return static_cast<std::uint32_t>((number ^ number >> 32) * 0xD6E8FEB86659FD93 >> 32);
}

/// Of whole tiles.
template <class T>
struct RawArray {
  const T* data;
  std::uint32_t tiles;

  struct Tile {
    T values[32];

    template <class F>
    __device__ void for_each(F f) const {
#pragma unroll
      for (unsigned row = 0; row < 32; ++row) f(values[row], row);
    }
    template <class Predicate>
    __device__ std::uint32_t where(Predicate predicate) const {
      std::uint32_t rows = 0;
      for_each([&](T value, unsigned row) { rows |= predicate(value) ? 1U << row : 0; });
      return rows;
    }
  };

  __device__ std::uint32_t tile_count() const { return tiles; }

  /// In loads of 16 bytes, since it does not matter here which lane gets which values.
  __device__ Tile read_tile(std::uint32_t number, bitfold::TileScratch<T>& /*scratch*/) const {
    const auto* quads = reinterpret_cast<const uint4*>(data + std::size_t{number} * 1024) + threadIdx.x % 32;
    std::array<uint4, 8> loaded;
#pragma unroll
    for (unsigned i = 0; i < 8; ++i) loaded[i] = __ldg(quads + 32 * i);
    return bitfold::bits_as<Tile>(loaded);
  }
};

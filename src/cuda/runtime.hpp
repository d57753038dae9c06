// The CUDA runtime with exceptions and scopes.
#pragma once

#include <cuda_runtime.h>

#include "cuda/device.hpp"

namespace bitfold::cuda {

void check(cudaError_t error);

inline unsigned attribute_of(int device, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device));
  return static_cast<unsigned>(value);
}

/// Makes a device current on this thread for a scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

  [[nodiscard]] int device() const { return device_; }

 private:
  int previous_ = 0;
  int device_;
};

/// Memory on the current device that is allocated and freed in the order of `stream`, with no waiting.
std::shared_ptr<std::byte> allocate_in_order(std::size_t bytes, Stream stream);

/// Replaces each number by the sum of those before it.
void exclusive_sum(std::uint64_t* numbers, std::uint64_t count, Stream stream);

/// A kernel with the shape of its blocks.
template <class Arguments>
struct Kernel {
  void (*function)(Arguments) = nullptr;
  unsigned block_threads = 0;
  unsigned shared_bytes = 0;
  unsigned most_shared_bytes = shared_bytes;  ///< Of any launch, since all threads share the limit.

  /// Also loads its code, which a first launch would otherwise do, and might synchronise for.
  void prepare() const {
    check(cudaFuncSetAttribute(reinterpret_cast<const void*>(function),
                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(most_shared_bytes)));
  }

  /// How many blocks a device runs at once.
  [[nodiscard]] unsigned resident_blocks(int device) const {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reinterpret_cast<const void*>(function),
                                                        static_cast<int>(block_threads), shared_bytes));
    return attribute_of(device, cudaDevAttrMultiProcessorCount) * static_cast<unsigned>(blocks);
  }

  void launch(std::size_t block_count, Stream stream, const Arguments& arguments) const {
    if (block_count == 0) return;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(block_count));
    config.blockDim = dim3(block_threads);
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    check(cudaLaunchKernelEx(&config, function, arguments));
  }
};

/// Lays tables out in one block, so that they reach the device in one copy.
class Tables {
 public:
  /// Returns the table's offset in the block.
  template <class T>
  std::size_t add(std::span<const T> table) {
    const std::size_t offset = divide_up(bytes_.size(), kAlignment) * kAlignment;
    bytes_.resize(offset);
    bytes_.insert(bytes_.end(), std::as_bytes(table).begin(), std::as_bytes(table).end());
    return offset;
  }
  template <class T>
  std::size_t add(const std::vector<T>& table) {
    return add(std::span(table));
  }

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

  /// The copy is staged before this returns, as it is for all pageable memory.
  void upload(std::shared_ptr<std::byte> memory, Stream stream) {
    memory_ = std::move(memory);
    check(cudaMemcpyAsync(memory_.get(), bytes_.data(), bytes_.size(), cudaMemcpyHostToDevice, stream));
    bytes_ = {};
  }

  template <class T>
  [[nodiscard]] T* at(std::size_t offset) const {
    return reinterpret_cast<T*>(memory_.get() + offset);
  }

 private:
  static constexpr std::size_t kAlignment = 16;
  std::vector<std::byte> bytes_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace bitfold::cuda

// Device and pinned memory as host allocations that remember their kind.
#include <cuda_runtime.h>

#include <cstring>
#include <map>
#include <mutex>

#include "cuda/device.hpp"

namespace {

using bitfold::cuda::Place;

struct Allocation {
  std::size_t bytes;
  Place place;
};

std::mutex mutex;
std::map<const std::byte*, Allocation> allocations;
std::size_t device_bytes = 0;
std::size_t device_limit = SIZE_MAX;

cudaError_t allocate(void** memory, std::size_t bytes, Place place) {
  const std::scoped_lock lock(mutex);
  if (place.is_device() && device_bytes + bytes > device_limit) return cudaErrorMemoryAllocation;
  if (posix_memalign(memory, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  std::memset(*memory, 0xA5, bytes);  // Real device memory is not zero either.
  allocations[static_cast<std::byte*>(*memory)] = {bytes, place};
  device_bytes += place.is_device() ? bytes : 0;
  return cudaSuccess;
}

}  // namespace

void emulator::limit_device_memory(std::size_t bytes) {
  const std::scoped_lock lock(mutex);
  device_limit = bytes;
}

Place bitfold::cuda::place_of(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  const std::scoped_lock lock(mutex);
  auto found = allocations.upper_bound(byte);
  if (found == allocations.begin()) return {};
  --found;
  return byte < found->first + found->second.bytes ? found->second.place : Place{};
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return allocate(memory, bytes, {Place::Kind::device, 0});
}
cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return allocate(memory, bytes, {Place::Kind::pinned});
}

cudaError_t cudaFree(void* memory) {
  const std::scoped_lock lock(mutex);
  const auto node = allocations.extract(static_cast<std::byte*>(memory));
  if (node && node.mapped().place.is_device()) device_bytes -= node.mapped().bytes;
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned) {
  const std::scoped_lock lock(mutex);
  allocations[static_cast<std::byte*>(memory)] = {bytes, {Place::Kind::pinned}};
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* memory) {
  const std::scoped_lock lock(mutex);
  allocations.erase(static_cast<std::byte*>(memory));
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t) {
  if (bytes > 0) std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t) {
  std::memset(memory, byte, bytes);
  return cudaSuccess;
}

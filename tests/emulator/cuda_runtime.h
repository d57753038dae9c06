// Stands in for CUDA's header, so that the CUDA back end's own sources build and run on a host: kernels on
// fibers (scheduler.cpp), and the runtime calls on host memory (runtime.cpp). Everything is synchronous.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are CUDA's.
#define __device__
#define __global__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct dim3 {
  unsigned x = 1;
  dim3() = default;
  constexpr explicit dim3(unsigned size) : x(size) {}
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

extern thread_local constinit dim3 threadIdx, blockIdx, blockDim;

namespace emulator {

enum class Collective { sync, ballot, reduce, shuffle };

/// Waits for all lanes of the warp to make the same kind of call, and returns what each one gave.
std::span<const std::uint64_t, 32> exchange(Collective kind, std::uint64_t mine);
void run_grid(unsigned block_count, unsigned block_threads, std::size_t shared_bytes,
              const std::function<void()>& kernel);

/// How many grids this thread has run.
extern thread_local constinit unsigned grid_count;

/// How many blocks run side by side.
inline constexpr int kResidentBlocks = 3;

inline int capability_major = 9;
inline int most_shared_bytes = 227 << 10;

/// Makes device allocations fail past this many bytes in all.
void limit_device_memory(std::size_t bytes);

}  // namespace emulator

void* host_shared_memory();
bool host_any_in_threads(unsigned thread_count, bool mine);
void __syncthreads();
int __syncthreads_or(bool mine);
void __nanosleep(unsigned nanoseconds);

inline void __syncwarp() { emulator::exchange(emulator::Collective::sync, 0); }

inline unsigned __ballot_sync(unsigned /*mask*/, bool mine) {
  const auto all = emulator::exchange(emulator::Collective::ballot, std::uint64_t{mine} << threadIdx.x % 32);
  return static_cast<unsigned>(std::reduce(all.begin(), all.end()));
}

inline unsigned __reduce_add_sync(unsigned /*mask*/, unsigned mine) {
  const auto all = emulator::exchange(emulator::Collective::reduce, mine);
  return static_cast<unsigned>(std::reduce(all.begin(), all.end()));
}

inline unsigned __reduce_min_sync(unsigned /*mask*/, unsigned mine) {
  return static_cast<unsigned>(std::ranges::min(emulator::exchange(emulator::Collective::reduce, mine)));
}

inline unsigned __reduce_max_sync(unsigned /*mask*/, unsigned mine) {
  return static_cast<unsigned>(std::ranges::max(emulator::exchange(emulator::Collective::reduce, mine)));
}

template <class T>
T __shfl_sync(unsigned /*mask*/, T mine, unsigned source) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &mine, sizeof mine);
  std::memcpy(&mine, &emulator::exchange(emulator::Collective::shuffle, bits)[source % 32], sizeof mine);
  return mine;
}

template <class T>
T __shfl_up_sync(unsigned mask, T mine, unsigned distance) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, mine, lane >= distance ? lane - distance : lane);
}

inline unsigned __reduce_or_sync(unsigned /*mask*/, unsigned mine) {
  const auto all = emulator::exchange(emulator::Collective::reduce, mine);
  return static_cast<unsigned>(std::reduce(all.begin(), all.end(), std::uint64_t{0}, std::bit_or<>()));
}

inline int __vimin3_s32(int a, int b, int c) { return std::min({a, b, c}); }
inline int __vimax3_s32(int a, int b, int c) { return std::max({a, b, c}); }
inline unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c) {
  return (std::min({a, b, c}) & 0xFFFF0000) | std::min({a & 0xFFFF, b & 0xFFFF, c & 0xFFFF});
}
inline unsigned __vimax3_u16x2(unsigned a, unsigned b, unsigned c) { return ~__vimin3_u16x2(~a, ~b, ~c); }

template <class T>
T __ldg(const T* at) {
  return *at;
}

template <class T>
void __stcs(T* at, T value) {
  *at = value;
}

// Fibers yield only where they wait, so plain arithmetic is atomic.
inline unsigned atomicAdd(unsigned* word, unsigned value) { return (*word += value) - value; }
inline void atomicOr(unsigned* word, unsigned bits) { *word |= bits; }
inline void atomicMax(unsigned* word, unsigned value) { *word = std::max(*word, value); }

enum cudaError_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorInsufficientDriver,
  cudaErrorInvalidValue
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDefault };
enum cudaDeviceAttr {
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrMaxSharedMemoryPerBlockOptin
};
enum {
  cudaFuncAttributeMaxDynamicSharedMemorySize,
  cudaMemAllocationTypePinned,
  cudaMemLocationTypeDevice,
  cudaMemPoolAttrReleaseThreshold,
  cudaStreamNonBlocking,
  cudaHostRegisterMapped,
  cudaHostRegisterPortable,
};

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaMemPool_t = void*;

struct cudaMemPoolProps {
  int allocType;
  struct {
    int type, id;
  } location;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

template <class Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments),
                               const Arguments& arguments) {
  if (std::cmp_greater(config->dynamicSmemBytes, emulator::most_shared_bytes)) return cudaErrorInvalidValue;
  emulator::run_grid(config->gridDim.x, config->blockDim.x, config->dynamicSmemBytes,
                     [&] { kernel(arguments); });
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void* memory);
inline cudaError_t cudaHostGetDevicePointer(void** on_device, void* memory, unsigned) {
  *on_device = memory;
  return cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream);

inline cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }
inline cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t, cudaStream_t) {
  return cudaMalloc(memory, bytes);
}
inline cudaError_t cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*) { return cudaSuccess; }
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, int, void*) { return cudaSuccess; }

inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorInvalidValue ? "invalid argument" : "out of memory";
}
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaSetDevice(int) { return cudaSuccess; }
inline cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  *value = attribute == cudaDevAttrMultiProcessorCount      ? 1
           : attribute == cudaDevAttrComputeCapabilityMajor ? emulator::capability_major
                                                            : emulator::most_shared_bytes;
  return cudaSuccess;
}
inline cudaError_t cudaFuncSetAttribute(const void*, int, int shared_bytes) {
  return shared_bytes <= emulator::most_shared_bytes ? cudaSuccess : cudaErrorInvalidValue;
}
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int, std::size_t) {
  *blocks = emulator::kResidentBlocks;
  return cudaSuccess;
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t*, unsigned) { return cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

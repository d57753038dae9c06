#include "support/runtime.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#if defined(BITFOLD_TEST_TOOLKIT) || defined(BITFOLD_TEST_EMULATOR)
#include <cuda_runtime.h>
#endif

namespace bitfold::test {

#if defined(BITFOLD_TEST_TOOLKIT) || defined(BITFOLD_TEST_EMULATOR)

namespace {

void require(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("CUDA, in a test: ") + cudaGetErrorString(error));
}

}  // namespace

std::shared_ptr<std::byte> allocate_for_gpu(Memory memory, std::size_t bytes) {
  const bool is_pinned = memory == Memory::pinned;
  bytes = std::max<std::size_t>(bytes, 1);
  void* block = nullptr;
  require(is_pinned ? cudaMallocHost(&block, bytes) : cudaMalloc(&block, bytes));
  return {static_cast<std::byte*>(block), is_pinned ? cudaFreeHost : cudaFree};
}

std::shared_ptr<void> pin(void* pages, std::size_t bytes) {
  if (cudaHostRegister(pages, bytes, cudaHostRegisterMapped) == cudaSuccess)
    return {pages, cudaHostUnregister};
  cudaGetLastError();
  return nullptr;
}

void copy_with_gpu(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, nullptr));
  wait_for_gpu();
}

void wait_for_gpu() { require(cudaStreamSynchronize(nullptr)); }

#else

std::shared_ptr<std::byte> allocate_for_gpu(Memory /*memory*/, std::size_t /*bytes*/) {
  throw std::logic_error("this build has no GPU memory");
}
std::shared_ptr<void> pin(void* /*pages*/, std::size_t /*bytes*/) { return nullptr; }
void copy_with_gpu(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {
  throw std::logic_error("this build has no GPU memory");
}
void wait_for_gpu() {}

#endif

#ifdef BITFOLD_TEST_EMULATOR

bool is_emulated() { return true; }

std::shared_ptr<void> limit_gpu_memory(std::size_t bytes) {
  static int token = 0;
  emulator::limit_device_memory(bytes);
  return {&token, [](void*) { emulator::limit_device_memory(SIZE_MAX); }};
}

std::shared_ptr<void> age_gpu() {
  const int own = std::exchange(emulator::capability_major, 7);
  return {&emulator::capability_major, [own](int* major) { *major = own; }};
}

std::shared_ptr<void> limit_shared_memory(int bytes) {
  const int own = std::exchange(emulator::most_shared_bytes, bytes);
  return {&emulator::most_shared_bytes, [own](int* most) { *most = own; }};
}

#else

bool is_emulated() { return false; }
std::shared_ptr<void> age_gpu() { return nullptr; }
std::shared_ptr<void> limit_shared_memory(int /*bytes*/) { return nullptr; }
std::shared_ptr<void> limit_gpu_memory(std::size_t /*bytes*/) { return nullptr; }

#endif

unsigned count_launches(const std::function<void(CUstream_st*)>& enqueue) {
#if defined(BITFOLD_TEST_EMULATOR)
  const unsigned before = emulator::grid_count;
  enqueue(nullptr);
  return emulator::grid_count - before;
#elif defined(BITFOLD_TEST_TOOLKIT)
  cudaGraph_t graph = nullptr;
  require(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  enqueue(cudaStreamPerThread);
  require(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  std::size_t node_count = 0;
  require(cudaGraphGetNodes(graph, nullptr, &node_count));
  std::vector<cudaGraphNode_t> nodes(node_count);
  require(cudaGraphGetNodes(graph, nodes.data(), &node_count));
  const auto count = std::ranges::count_if(nodes, [](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    require(cudaGraphNodeGetType(node, &type));
    return type == cudaGraphNodeTypeKernel;
  });
  require(cudaGraphDestroy(graph));
  return static_cast<unsigned>(count);
#else
  enqueue(nullptr);
  return 0;
#endif
}

}  // namespace bitfold::test

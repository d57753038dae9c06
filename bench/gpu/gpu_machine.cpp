#include "gpu/gpu_machine.hpp"

#include <cuda_runtime.h>

#include "gpu/kernels.hpp"

namespace bitfold::bench {
namespace {

/// Longer than the host takes to enqueue any one call.
constexpr std::uint64_t kHeadStartNanoseconds = 200'000;

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

Buffer allocate_in(GpuMachine::Memory memory, std::size_t size) {
  const bool on_device = memory == GpuMachine::Memory::device;
  void* data = nullptr;
  check_cuda(on_device ? cudaMalloc(&data, size) : cudaMallocHost(&data, size));
  return {{static_cast<std::byte*>(data), on_device ? cudaFree : cudaFreeHost}, size, on_device};
}

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

}  // namespace

GpuMachine::GpuMachine(Start start, Memory memory)
    : start_(start),
      memory_(memory),
      stream_(make_stream()),
      counter_(allocate_in(Memory::device, sizeof(std::uint64_t))) {}

std::string GpuMachine::name() {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, 0));
  return properties.name;
}

Buffer GpuMachine::allocate(std::size_t size) const { return allocate_in(memory_, size); }

void GpuMachine::copy(Bytes to, std::span<const std::byte> from) const {
  check_cuda(cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDefault, stream_.get()));
}

void GpuMachine::poison(Bytes bytes) const {
  check_cuda(cudaMemsetAsync(bytes.data(), kPoisonByte, bytes.size(), stream_.get()));
  wait();
}

void GpuMachine::mirror(const Field& field, const ArraySpec& spec, Bytes array) const {
  const auto values = std::as_bytes(std::span(field.values));
  const Buffer source = allocate_in(Memory::device, values.size());
  copy({source.data(), source.size()}, values);
  launch_mirror(reinterpret_cast<const double*>(source.data()), Mirror(field.spec.shape, spec.shape), spec,
                array.data(), stream_.get());
  wait();
}

std::uint64_t GpuMachine::count_broken_promises(const ArrayView& original, const std::byte* decoded,
                                                Bound promise) const {
  check_cuda(cudaMemsetAsync(counter_.data(), 0, counter_.size(), stream_.get()));
  launch_count_broken_promises(original, decoded, promise, reinterpret_cast<std::uint64_t*>(counter_.data()),
                               stream_.get());
  std::uint64_t count = 0;
  copy(std::as_writable_bytes(std::span(&count, 1)), counter_);
  wait();
  return count;
}

double GpuMachine::seconds(const std::function<void()>& work) const {
  const auto begin = make_event();
  const auto end = make_event();
  wait();
  if (start_ == Start::queued) launch_delay(kHeadStartNanoseconds, stream_.get());
  check_cuda(cudaEventRecord(begin.get(), stream_.get()));
  work();
  check_cuda(cudaEventRecord(end.get(), stream_.get()));
  wait();
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, begin.get(), end.get()));
  return milliseconds / 1e3;
}

void GpuMachine::wait() const {
  check_cuda(cudaGetLastError());
  check_cuda(cudaStreamSynchronize(stream_.get()));
}

}  // namespace bitfold::bench

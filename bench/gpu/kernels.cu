#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "gpu/kernels.hpp"
#include "promise.hpp"

namespace bitfold::bench {
namespace {

constexpr unsigned kBlockCount = 4096;
constexpr unsigned kBlockThreads = 256;
constexpr unsigned kGridThreads = kBlockCount * kBlockThreads;

/// Calls `visit` with a value of `type`, unsigned if it is no float, and an integer of the same size.
template <class Visit>
void with_type(Type type, Visit visit) {
  switch (type) {
    case Type::f16: return visit(__half{}, std::uint16_t{});
    case Type::bf16: return visit(__nv_bfloat16{}, std::uint16_t{});
    case Type::f32: return visit(float{}, std::uint32_t{});
    case Type::f64: return visit(double{}, std::uint64_t{});
    default: return with_unsigned(type, visit);
  }
}

__device__ std::uint64_t first_position() { return blockIdx.x * kBlockThreads + threadIdx.x; }

template <class Value, class Bits>
__device__ double number_of(Bits bits) {
  Value value;
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return static_cast<double>(value);
}

template <class Value>
__global__ void mirror_field(const double* field, Mirror mirror, Value* array, std::uint64_t value_count) {
  for (std::uint64_t i = first_position(); i < value_count; i += kGridThreads) {
    array[i] = static_cast<Value>(field[mirror.source_of(i)]);
  }
}

template <class Value, class Bits>
__global__ void count_broken(const Bits* original, const Bits* decoded, std::uint64_t value_count,
                             Bound promise, std::uint64_t* total) {
  unsigned long long count = 0;
  for (std::uint64_t i = first_position(); i < value_count; i += kGridThreads) {
    const Bits before = original[i];
    const Bits after = decoded[i];
    if (before != after && !may_change_to(number_of<Value>(before), number_of<Value>(after), promise))
      ++count;
  }
  if (count > 0) atomicAdd(reinterpret_cast<unsigned long long*>(total), count);
}

__global__ void delay(std::uint64_t nanoseconds) {
  const auto now = [] {
    std::uint64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const std::uint64_t end = now() + nanoseconds; now() < end;) {
  }
}

}  // namespace

void launch_mirror(const double* field, const Mirror& mirror, const ArraySpec& spec, void* array,
                   Stream stream) {
  with_type(spec.type, [&]<class Value, class Bits>(Value, Bits) {
    mirror_field<<<kBlockCount, kBlockThreads, 0, stream>>>(field, mirror, static_cast<Value*>(array),
                                                            spec.value_count());
  });
}

void launch_count_broken_promises(const ArrayView& original, const void* decoded, Bound promise,
                                  std::uint64_t* count, Stream stream) {
  with_type(original.spec.type, [&]<class Value, class Bits>(Value, Bits) {
    count_broken<Value><<<kBlockCount, kBlockThreads, 0, stream>>>(
        static_cast<const Bits*>(original.data), static_cast<const Bits*>(decoded),
        original.spec.value_count(), promise, count);
  });
}

void launch_delay(std::uint64_t nanoseconds, Stream stream) { delay<<<1, 1, 0, stream>>>(nanoseconds); }

}  // namespace bitfold::bench

// Judges one decoded value, with no slack and with none of the codec's arithmetic.
#pragma once

#include <cmath>

#include "bitfold/types.hpp"

#ifdef __CUDACC__
#define BENCH_HOST_DEVICE __host__ __device__
#else
#define BENCH_HOST_DEVICE
#endif

namespace bitfold::bench {

/// For the types that are only compared bit for bit: calls `visit` with two unsigned integers of their size.
template <class Visit>
auto with_unsigned(Type type, Visit visit) {
  switch (type_bytes(type)) {
    case 1: return visit(std::uint8_t{}, std::uint8_t{});
    case 2: return visit(std::uint16_t{}, std::uint16_t{});
    case 4: return visit(std::uint32_t{}, std::uint32_t{});
    default: return visit(std::uint64_t{}, std::uint64_t{});
  }
}

/// For a value whose bits changed. `promise` is lossless, absolute or pointwise.
BENCH_HOST_DEVICE inline bool may_change_to(double original, double decoded, Bound promise) {
  if (promise.kind == Bound::Kind::lossless || !std::isfinite(original)) return false;
  const bool is_pointwise = promise.kind == Bound::Kind::pointwise;
  if (is_pointwise && (original == 0 || std::signbit(original) != std::signbit(decoded))) return false;

  const double scale = is_pointwise ? std::fabs(original) : 1;
  const double allowed = promise.value * scale;
  const double error = original - decoded;
  if (std::fabs(error) != allowed) return std::fabs(error) < allowed;

  // A tie is settled by what rounding dropped from each side (Knuth's two-sum, and a fused multiply-add).
  const double subtracted = original - error;
  const double error_rest = (original - (error + subtracted)) + (subtracted - decoded);
  return (error < 0 ? -error_rest : error_rest) <= std::fma(promise.value, scale, -allowed);
}

}  // namespace bitfold::bench

// nvCOMP's Bitcomp and Cascaded, the fastest peers on the GPU. Optional.
#pragma once

#include "codecs.hpp"

namespace bitfold::bench {

inline bool is_signed_integer(Type type) { return type >= Type::i8 && type <= Type::i64; }

#ifdef BITFOLD_BENCH_NVCOMP
inline constexpr const char* kNvcompVersion = BITFOLD_BENCH_NVCOMP;

/// Nothing where Bitcomp has no such mode: lossy bf16, range and pointwise bounds, unaligned pointers.
std::unique_ptr<Codec> with_bitcomp(const Machine& gpu, const Sample& sample);

/// Lossless, with its default options.
std::unique_ptr<Codec> with_cascaded(const Machine& gpu, const Sample& sample);
#else
inline constexpr const char* kNvcompVersion = "not in this build";

inline std::unique_ptr<Codec> with_bitcomp(const Machine& /*gpu*/, const Sample& /*sample*/) {
  return nullptr;
}

inline std::unique_ptr<Codec> with_cascaded(const Machine& /*gpu*/, const Sample& /*sample*/) {
  return nullptr;
}
#endif

}  // namespace bitfold::bench

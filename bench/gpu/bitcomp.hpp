// nvCOMP's Bitcomp, the fastest peer on the GPU. Optional.
#pragma once

#include "codecs.hpp"

namespace bitfold::bench {

#ifdef BITFOLD_BENCH_NVCOMP
inline constexpr const char* kNvcompVersion = BITFOLD_BENCH_NVCOMP;

/// Nothing where Bitcomp has no such mode: bf16, range and pointwise bounds, unaligned pointers.
std::unique_ptr<Codec> with_bitcomp(const Machine& gpu, const Sample& sample);
#else
inline constexpr const char* kNvcompVersion = "not in this build";

inline std::unique_ptr<Codec> with_bitcomp(const Machine& /*gpu*/, const Sample& /*sample*/) {
  return nullptr;
}
#endif

}  // namespace bitfold::bench

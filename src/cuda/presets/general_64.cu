// Any pipeline on words of 64 bits.
#define BITFOLD_INTERPRETERS_ONLY
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

std::vector<PageKernels> general_kernels_64() { return {compile_for<std::uint64_t, BuiltinStages>()}; }

}  // namespace bitfold::cuda

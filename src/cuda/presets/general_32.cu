// Any pipeline on words of 32 bits.
#define BITFOLD_INTERPRETERS_ONLY
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

std::vector<PageKernels> general_kernels_32() { return {compile_for<std::uint32_t, BuiltinStages>()}; }

}  // namespace bitfold::cuda

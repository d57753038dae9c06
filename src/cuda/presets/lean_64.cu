// Most other pipelines on plain arrays of 8-byte values.
#define BITFOLD_INTERPRETERS_ONLY
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

std::vector<PageKernels> lean_kernels_64() { return compile<Lean<8, LeanStages>>(); }

}  // namespace bitfold::cuda

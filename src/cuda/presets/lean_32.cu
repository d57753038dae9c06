// Any pipeline without runs on plain arrays of 4-byte values.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

std::vector<PageKernels> lean_kernels_32() { return compile<Lean<4, LeanStages>>(); }

}  // namespace bitfold::cuda

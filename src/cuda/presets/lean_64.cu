// Any pipeline without runs on plain arrays of 8-byte values.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

std::vector<PageKernels> lean_kernels_64() { return compile<Lean<8, LeanStages>>(); }

}  // namespace bitfold::cuda

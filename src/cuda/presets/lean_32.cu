// Most other pipelines on plain arrays of 4-byte values.
#define BITFOLD_INTERPRETERS_ONLY
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

using BlockStages = Interpreter<Quantize, Lorenzo, Delta, Gaps, FrameOfReference, Zigzag, RegularTiledLorenzo,
                                RegularPlanes, Bp32, Groups>;

std::vector<PageKernels> lean_kernels_32() { return compile<Lean<4, LeanStages>, Lean<4, BlockStages>>(); }

}  // namespace bitfold::cuda

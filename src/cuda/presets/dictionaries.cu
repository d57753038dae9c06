// Codes at one width, into a small dictionary with plain values.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

template <Type ElementType>
using Coded = WithDictionaries<OnLines<Preset<ElementType, Maybe<Alp>, Maybe<FrameOfReference>, FastLanes>>>;

std::vector<PageKernels> dictionary_kernels() { return compile<Coded<Type::u32>, Coded<Type::u64>>(); }

}  // namespace bitfold::cuda

// What the chooser picks for lossless arrays of 4 and 8 bytes whose neighbours on several axes are alike.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

template <Type ElementType>
using LosslessField = Preset<ElementType, Maybe<Alp>, Lorenzo, Fixed<Groups, 0>>;

std::vector<PageKernels> lossless_field_kernels() {
  return compile<LosslessField<Type::u32>, LosslessField<Type::u64>>();
}

}  // namespace bitfold::cuda

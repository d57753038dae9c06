// The default pipelines for a bound.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

template <Type ElementType, class Quantizer>
using Field = Preset<ElementType, Quantizer, Lorenzo, Fixed<Groups, 0>>;

std::vector<PageKernels> field_kernels() {
  return compile<Field<Type::f32, Quantize>, Field<Type::f64, Quantize>, Field<Type::f16, Quantize>,
                 Field<Type::bf16, Quantize>, Field<Type::f32, LogQuantize>, Field<Type::f64, LogQuantize>>();
}

}  // namespace bitfold::cuda

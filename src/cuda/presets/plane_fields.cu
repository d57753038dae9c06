// cuSZp's stages, in a frame.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

template <Type ElementType>
using PlaneField = Preset<ElementType, Quantize, RegularTiledLorenzo, RegularPlanes>;

std::vector<PageKernels> plane_field_kernels() {
  return compile<PlaneField<Type::f32>, PlaneField<Type::f64>>();
}

}  // namespace bitfold::cuda

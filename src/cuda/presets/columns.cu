// The plainest pipelines for columns.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

template <Type ElementType, class... Maps>
using Column = OnLines<Preset<ElementType, Maps..., FrameOfReference, FastLanes>>;

std::vector<PageKernels> column_kernels() {
  return compile<Column<Type::u8>, Column<Type::u16>, Column<Type::u32>, Column<Type::u64>,
                 Column<Type::f32, Alp>, Column<Type::f64, Alp>>();
}

}  // namespace bitfold::cuda

// Queries on f32 fields under an absolute bound.
#include "cuda/view/visit.cuh"

namespace bitfold::cuda {

std::vector<Visitor> field_visitors() {
  std::vector<Visitor> visitors;
  add_presets<Preset<Type::f32, Quantize, Lorenzo, Fixed<Groups, 0>>, view::Aggregate, view::Mark,
              view::CopyBoxes>(visitors);
  return visitors;
}

}  // namespace bitfold::cuda

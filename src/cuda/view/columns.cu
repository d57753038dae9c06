// Queries on columns that are packed at one width for each tile.
#include "cuda/view/visit.cuh"

namespace bitfold::cuda {

template <Type ElementType>
using Packed = WithNulls<WithDictionaries<
    OnLines<Preset<ElementType, Maybe<Alp>, Maybe<FrameOfReference>, Maybe<Patches>, FastLanes>>>>;

std::vector<Visitor> column_visitors() {
  std::vector<Visitor> visitors;
  add_presets<OnLines<Preset<Type::u32, FrameOfReference, FastLanes>>, view::Aggregate>(visitors);
  add_presets<Packed<Type::u32>, view::Aggregate, view::Mark>(visitors);
  add_presets<Packed<Type::u64>, view::Aggregate, view::Mark>(visitors);
  return visitors;
}

}  // namespace bitfold::cuda

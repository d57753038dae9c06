// What the chooser picks for columns of 4 and 8 bytes. Each stage that a kernel could run slows it a little.
#include "cuda/presets/compile.cuh"

namespace bitfold::cuda {

template <Type ElementType>
using InGroups = OnLines<Preset<ElementType, Maybe<Alp>, Maybe<CommonFactor>, Maybe<Fixed<Lorenzo, 0>>,
                                Maybe<FrameOfReference>, Groups>>;

template <Step WhichStep>
using MaybeRuns = Maybe<Fixed<Runs, static_cast<std::uint32_t>(WhichStep)>>;

template <Type ElementType>
using AnyChoice = OnLines<Preset<ElementType, MaybeRuns<Step::begin>, Maybe<Alp>, Maybe<CommonFactor>,
                                 Maybe<Fixed<Lorenzo, 0>>, Maybe<Delta>, Maybe<FrameOfReference>,
                                 Maybe<Patches>, Maybe<FastLanes>, Maybe<Groups>, MaybeRuns<Step::end>>>;

std::vector<PageKernels> chosen_kernels() {
  return compile<InGroups<Type::u32>, InGroups<Type::u64>, AnyChoice<Type::u32>, AnyChoice<Type::u64>>();
}

}  // namespace bitfold::cuda

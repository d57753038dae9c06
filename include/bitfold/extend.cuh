// GPU kernels for pipelines of your choice, with or without stages of your own. For a file that nvcc
// compiles, and that is linked to bitfold::extend.
#pragma once

#include "bitfold/extend.hpp"
#include "cuda/measurer.cuh"
#include "cuda/presets/compile.cuh"

namespace bitfold {
namespace detail {

using KnownStages = BuiltinStages::With<NoStage, RegularPlanes, RegularTiledLorenzo>;

template <class Stage, class... Builtin>
void register_unless_among(Stage /*stage*/, Interpreter<Builtin...> /*stages*/) {
  if constexpr (!(std::is_same_v<Stage, Builtin> || ...)) register_stage<Stage>();
}

template <class Word, class Pipeline>
void register_kernels_for() {
  if constexpr (!Pipeline::kType ||
                has_wide_words(Pipeline::kType.value_or(Type::u8)) == (sizeof(Word) == 8)) {
    cuda::enrol(cuda::compile_for<Word, Pipeline>());
    // The chooser also measures layouts and settings that a preset may not take.
    using Stages = typename Pipeline::InAnyOrder;
    if constexpr (Stages::kHasUserStages) cuda::enrol(cuda::measurer_for<Word, Stages>());
  }
}

template <class Pipeline>
void register_kernels() {
  Pipeline::InAnyOrder::for_each_stage([](auto stage) { register_unless_among(stage, KnownStages{}); });
  register_kernels_for<std::uint32_t, Pipeline>();
  register_kernels_for<std::uint64_t, Pipeline>();
}

}  // namespace detail

/// Compiles bitfold's own kernels for each `Preset`, `Lean` or `Interpreter` of engine/stage.hpp, and
/// registers any of your stages in them. Later calls and plans take these before built-in kernels of the same
/// kind. Any thread may call it at any time, and more than once. It does not start CUDA.
template <class... Pipelines>
void register_kernels() {
  (detail::register_kernels<Pipelines>(), ...);
}

}  // namespace bitfold

// The pipelines that have kernels of their own.
#pragma once

#include <algorithm>
#include <tuple>

#include "cuda/blocks.cuh"

namespace bitfold::cuda {

/// The default pipelines for a bound. Each adds about 20 s to the build.
template <Type ElementType, class Quantizer>
using FieldPreset = Preset<ElementType, Quantizer, Lorenzo, Fixed<Groups, 0>>;

template <Type ElementType, class... Maps>
using ColumnPreset = OnLines<Preset<ElementType, Maps..., FrameOfReference, FastLanes>>;

using Presets =
    std::tuple<FieldPreset<Type::f32, Quantize>, FieldPreset<Type::f64, Quantize>,
               FieldPreset<Type::f16, Quantize>, FieldPreset<Type::bf16, Quantize>,
               FieldPreset<Type::f32, LogQuantize>, FieldPreset<Type::f64, LogQuantize>,
               ColumnPreset<Type::u8>, ColumnPreset<Type::u16>, ColumnPreset<Type::u32>,
               ColumnPreset<Type::u64>, ColumnPreset<Type::f32, Alp>, ColumnPreset<Type::f64, Alp>>;

/// The type whose elements a pipeline's tiles bundle, or their word if none.
template <class Word, class Pipeline>
using Bundled = std::conditional_t<Pipeline::kType == Type::u8, std::uint8_t,
                                   std::conditional_t<Pipeline::kType == Type::u16, std::uint16_t, Word>>;

/// Returns f(word, pipeline class) for those that run the jobs fastest.
template <std::size_t Next = 0, class F>
auto with_best_pipeline(const JobList& jobs, F f) {
  if constexpr (Next == std::tuple_size_v<Presets>) {
    return has_wide_words(jobs.segments.front().type) ? f(std::uint64_t{}, BuiltinStages{})
                                                      : f(std::uint32_t{}, BuiltinStages{});
  } else {
    using Candidate = std::tuple_element_t<Next, Presets>;
    using Word = std::conditional_t<has_wide_words(*Candidate::kType), std::uint64_t, std::uint32_t>;
    const auto runs = [](const SegmentJob& job) {
      return !job.has_table() && !job.is_nullable && !job.is_slice() &&
             Candidate::runs(job.type, job.shape, job.program);
    };
    return std::ranges::all_of(jobs.segments, runs) ? f(Word{}, Candidate{})
                                                    : with_best_pipeline<Next + 1>(jobs, f);
  }
}

}  // namespace bitfold::cuda

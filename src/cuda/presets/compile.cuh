// Kernels for a pipeline class. Each file beside this one compiles a few, so that they build side by side.
#pragma once

#include "cuda/decoder.cuh"
#include "cuda/encoder.cuh"
#include "cuda/presets.hpp"

namespace bitfold::cuda {

template <class Word, class Pipeline>
PageKernels compile_for() {
  const auto runs = [](const SegmentJob& job) {
    return has_wide_words(job.type) == (sizeof(Word) == 8) &&
           Pipeline::runs(job.type, job.shape, job.program) &&
           (Pipeline::kTakesBoxes || !job.tiling.transposed) &&
           (Pipeline::kTakesDictionaries || !job.has_table()) &&
           (Pipeline::kTakesNullsAndSlices || (!job.is_nullable && !job.is_slice()));
  };
  return {runs,
          Pipeline::kGenerality,
          kReadsLargeTables<Pipeline>,
          kKeepsIndex<Pipeline>,
          kMostTeams<Pipeline>,
          kTeamsPerProcessor<Pipeline> < 3 || Pipeline::kGenerality != Generality::preset,
          {encode_pages<Word, Pipeline>, kTeamThreads<Word>, sizeof(EncodeShared<Word, Pipeline>)},
          {decode_pages<Word, Pipeline>, kPageWarps<Word> * kLanes, sizeof(DecodeShared<Word, Pipeline>)}};
}

/// For classes that fix the element type.
template <class... Pipelines>
std::vector<PageKernels> compile() {
  return {compile_for<std::conditional_t<has_wide_words(*Pipelines::kType), std::uint64_t, std::uint32_t>,
                      Pipelines>()...};
}

}  // namespace bitfold::cuda

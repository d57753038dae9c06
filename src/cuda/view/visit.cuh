// The kernel that runs tasks on the tiles of a view, for a pipeline class.
#pragma once

#include "bitfold/cuda/tile_reader.cuh"
#include "cuda/view/kernels.hpp"

namespace bitfold::cuda {

template <class Word>
inline constexpr unsigned kVisitWarps = sizeof(Word) == 8 ? 4 : 8;
template <class Word, class Pipeline>
inline constexpr unsigned kVisitBlocks = Pipeline::kType || sizeof(Word) == 8 ? 4 : 3;

template <class Word>
struct VisitShared {
  ReaderScratch<Word> scratch[kVisitWarps<Word>];
  view::Totals totals[kVisitWarps<Word>];
};

template <class Word, class Pipeline, class... Tasks>
__global__ void __launch_bounds__(kVisitWarps<Word>* kLanes, kVisitBlocks<Word, Pipeline>)
    visit_tiles(const __grid_constant__ VisitArguments arguments) {
  auto& shared = shared_memory<VisitShared<Word>>();
  const unsigned warp = Warp::number();
  const std::uint32_t stride = arguments.block_count * kVisitWarps<Word>;
  TileReader<Word, Pipeline> reader(arguments.index, shared.scratch[warp]);
  view::Tally<Word, Warp> tally;
  const auto run = [&](const auto& task) BITFOLD_INLINED {
    view::run_items(task, reader, {blockIdx.x * kVisitWarps<Word> + warp, arguments.item_count, stride},
                    tally);
  };
  // Not `get_if`: a pointer that may be null leaves constant memory, and lanes then seem to disagree.
  ((std::holds_alternative<Tasks>(arguments.task) ? run(std::get<Tasks>(arguments.task)) : void()), ...);
  const view::Totals own = tally.totals();
  Warp::once([&] { shared.totals[warp] = own; });
  sync_block();
  if (threadIdx.x > 0) return;
  view::Totals all;
  for (const view::Totals& part : shared.totals) all.merge(part);
  arguments.totals[blockIdx.x] = all;
}

template <class Word, class Pipeline, class... Tasks>
Visitor visitor() {
  const auto takes = [](const view::Task& task) { return (std::holds_alternative<Tasks>(task) || ...); };
  const auto reads = [](const ArraySpec& spec, const IndexedSegment& segment) {
    return has_wide_words(spec.type) == (sizeof(Word) == 8) && can_decode<Pipeline>(spec, segment);
  };
  return {takes,
          reads,
          Pipeline::kGenerality == Generality::preset,
          {visit_tiles<Word, Pipeline, Tasks...>, kVisitWarps<Word> * kLanes, sizeof(VisitShared<Word>)},
          kVisitBlocks<Word, Pipeline>};
}

/// A preset has its decoder inline, and so a kernel for each task.
template <class Pipeline, class... Tasks>
void add_presets(std::vector<Visitor>& visitors) {
  using Word = std::conditional_t<has_wide_words(*Pipeline::kType), std::uint64_t, std::uint32_t>;
  (visitors.push_back(visitor<Word, Pipeline, Tasks>()), ...);
}

template <class Word>
Visitor general_visitor() {
  return visitor<Word, BuiltinStages, view::Survey, view::Aggregate, view::Mark, view::Select, view::Take,
                 view::CopyBoxes>();
}

}  // namespace bitfold::cuda

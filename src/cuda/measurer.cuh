// The chooser's kernel, which codes sampled tiles for their sizes alone.
#pragma once

#include "cuda/blocks.cuh"

namespace bitfold::cuda {

template <class Word>
using SampleRecords = std::uint32_t[kSamplesPerBlock][WarpTile<Word>::kBufferWords];

template <class Word, class Pipeline>
__global__ void __launch_bounds__(kSamplesPerBlock* kLanes) measure_trials(const MeasureArguments arguments) {
  const unsigned warp = Warp::number();
  const std::uint32_t number = in_global(arguments.numbers)[blockIdx.x / arguments.blocks_per_trial];
  const std::uint32_t sample = blockIdx.x % arguments.blocks_per_trial * kSamplesPerBlock + warp;
  const Trial& trial = in_global(arguments.trials)[number];
  const Sampling& sampling = in_global(arguments.samplings)[trial.sampling];
  if (sample >= sampling.sample_count) return;
  WarpTile<Word> tile;
  tile.type = sampling.type;
  tile.precision = &sampling.precision;
  tile.record.only_count();
  if (arguments.moments != nullptr)
    tile.moments = arguments.moments + std::size_t{number} * Predict::kMoments;
  const std::uint32_t first_byte = aim(tile, sampling.tiling, sampling.sampled_tile(sample));
  const auto load = [&] {
    tile.load(static_cast<const std::byte*>(sampling.values) + first_byte, sampling.tiling.strides);
  };
  load();
  const TileEntry entry = encode_values<Pipeline>(
      tile, trial.program, sampling.intake, first_byte >> element_bytes_log2(sampling.type),
      shared_memory<SampleRecords<Word>>()[warp], 0, load, [&] { sampling.intake.book.encode(tile); });
  Warp::once([&] {
    atomicAdd(&arguments.scores[number].cost, sampling.cost(entry, tile.extent));
    if (tile.has_mask) atomicAdd(&arguments.scores[number].masked_tiles, 1);
  });
}

/// For an `Interpreter`.
template <class Word, class Pipeline>
Measurer measurer_for() {
  const auto runs = [](const Sampling& sampling, const Program& program) {
    return has_wide_words(sampling.type) == (sizeof(Word) == 8) &&
           Pipeline::runs(sampling.type, sampling.tiling.shape, program);
  };
  return {runs, {measure_trials<Word, Pipeline>, kSamplesPerBlock * kLanes, sizeof(SampleRecords<Word>)}};
}

}  // namespace bitfold::cuda

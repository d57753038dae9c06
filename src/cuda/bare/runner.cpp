#include "bare/runner.hpp"

#include <utility>

#include "cuda/bare/kernels.hpp"

namespace bitfold::cuda {
namespace {

std::size_t blocks_for(std::uint64_t count, unsigned each) {
  return greater<std::uint64_t>(divide_up(count, each), 1);
}

std::size_t survey_count(const bare::Job& job, std::uint64_t stream_bytes) {
  return job.packing.is_interleaved() && job.block_count > 0
             ? blocks_for(stream_bytes, kBareWarps * kChunkWords * 4)
             : blocks_for(job.tile_count + 1, kBareThreads);
}

template <class Buffers>
TileArguments<Buffers> tile_arguments(const bare::Job& job, const Buffers& buffers, Sums sums) {
  TileArguments<Buffers> arguments{};
  arguments.job = job;
  arguments.buffers = buffers;
  // In cells, a lane keeps to the cell of its own strand, so that lanes lie side by side along x.
  arguments.quad_shift = job.is_flat() ? kLanesLog2 : job.gathered.z_end - kLanesLog2;
  const bool has_whole_quads = job.is_flat() || (job.grid.cell.x >= 4 && job.grid.extent.x % 4 == 0);
  const std::size_t alignment = lesser(4 * type_bytes(job.type), sizeof(uint4));
  arguments.has_aligned_quads = has_whole_quads && job.packing.cut.is_regular() &&
                                reinterpret_cast<std::uintptr_t>(buffers.values) % alignment == 0;
  for (unsigned k = 0; k < kLaneQuads; ++k) {
    arguments.quad_offsets[k] = job.offset(4 * k << arguments.quad_shift);
    arguments.quad_slots[k] = slot_of(k << arguments.quad_shift);
  }
  arguments.sums = sums;
  return arguments;
}

/// Hands out the workspace. What must start as zeros comes first.
class Space {
 public:
  explicit Space(std::byte* memory) : memory_(memory) {}

  template <class T>
  T* take(std::size_t count) {
    const std::size_t at = std::exchange(used_, used_ + divide_up(sizeof(T) * count, 16) * 16);
    return memory_ != nullptr ? reinterpret_cast<T*>(memory_ + at) : nullptr;
  }
  Sums take_sums(std::size_t blocks) { return {take<std::uint32_t>(1), take<std::uint64_t>(blocks)}; }
  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  std::byte* memory_;
  std::size_t used_ = 0;
};

struct Workspace {
  Sums sums{};
  std::size_t encoder_zeros = 0;  ///< In bytes, like the decoder's.
  Sums surveys{};
  std::uint32_t* exits = nullptr;
  std::uint64_t* tile_starts = nullptr;
  std::size_t decoder_zeros = 0;
  std::byte* residuals = nullptr;
  std::size_t bytes = 0;

  Workspace(const bare::Passes& passes, std::byte* memory) {
    if (!passes.blocks) return;
    const bare::Job& job = *passes.blocks;
    Space space(memory);
    sums = space.take_sums(blocks_for(job.tile_count, kBareWarps));
    encoder_zeros = space.used();
    const std::size_t most_surveys = survey_count(job, std::uint64_t{job.tile_count} * bare::kMaxTileBytes);
    surveys = space.take_sums(most_surveys);
    exits = space.take<std::uint32_t>(job.packing.is_interleaved() ? most_surveys * kBareWarps : 0);
    tile_starts = space.take<std::uint64_t>(job.tile_count + 1);
    decoder_zeros = space.used();
    residuals = space.take<std::byte>(passes.between_bytes());
    bytes = space.used();
  }
};

void clear(bare::Outcome* outcome, std::byte* workspace, std::size_t bytes, Stream stream) {
  check(cudaMemsetAsync(outcome, 0, sizeof *outcome, stream));
  if (bytes > 0) check(cudaMemsetAsync(workspace, 0, bytes, stream));
}

class DeviceRunner final : public bare::Runner {
 public:
  DeviceRunner(const bare::Passes& passes, int device) : passes_(passes) {
    const DeviceScope scope(device);
    device_ = scope.device();
    if (const auto& lines = passes.lines) {
      for (const bool encodes : {false, true}) line_kernel(*lines, encodes).prepare();
    }
    if (const auto& blocks = passes.blocks) {
      bare_encode_kernel(*blocks).prepare();
      bare_decode_kernel(*blocks).prepare();
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return Workspace(passes_, nullptr).bytes; }

  [[nodiscard]] Launches launches() const override {
    const unsigned passes = (passes_.lines ? 1 : 0) + (passes_.blocks ? 1 : 0);
    return {passes, passes};
  }

  void encode(const bare::EncodeBuffers& buffers, std::byte* memory, Stream stream) const override {
    const DeviceScope scope(device_);
    const Workspace space(passes_, memory);
    clear(buffers.outcome, memory, space.encoder_zeros, stream);
    if (const auto& lines = passes_.lines) {
      LineArguments arguments{*lines, buffers.values, space.residuals, buffers.outcome, {}};
      if (!passes_.blocks)
        arguments = {*lines, buffers.values, buffers.stream, buffers.outcome, buffers.stream_bytes};
      line_kernel(*lines, true).launch(blocks_for(lines->line_count(), kBareThreads), stream, arguments);
    }
    if (const auto& job = passes_.blocks) {
      const auto arguments =
          tile_arguments(*job, passes_.lines ? buffers.with(space.residuals) : buffers, space.sums);
      bare_encode_kernel(*job).launch(blocks_for(job->tile_count, kBareWarps), stream, arguments);
    }
  }

  void decode(const bare::DecodeBuffers& buffers, std::byte* memory, Stream stream) const override {
    const DeviceScope scope(device_);
    const Workspace space(passes_, memory);
    clear(buffers.outcome, memory, space.decoder_zeros, stream);
    if (const auto& job = passes_.blocks) {
      const std::size_t blocks = blocks_for(job->tile_count, kBareWarps);
      const std::size_t surveys = survey_count(*job, buffers.stream_bytes);
      bare_decode_kernel(*job).launch(
          blocks, stream,
          {tile_arguments(*job, passes_.lines ? buffers.with(space.residuals) : buffers, space.sums),
           static_cast<std::uint32_t>(surveys),
           static_cast<std::uint32_t>(lesser<std::uint64_t>((surveys << 32) / blocks, ~0U)), space.surveys,
           space.exits, space.tile_starts});
    }
    if (const auto& lines = passes_.lines) {
      line_kernel(*lines, false)
          .launch(blocks_for(lines->line_count(), kBareThreads), stream,
                  {*lines,
                   passes_.blocks ? space.residuals : buffers.stream,
                   buffers.values,
                   buffers.outcome,
                   {}});
    }
  }

 private:
  bare::Passes passes_;
  int device_ = 0;
};

}  // namespace

std::unique_ptr<bare::Runner> load(const bare::Passes& passes, int device) {
  return std::make_unique<DeviceRunner>(passes, device);
}

}  // namespace bitfold::cuda

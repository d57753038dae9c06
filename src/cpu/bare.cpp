// Whole bare streams, on as many threads as pay.
#include <utility>

#include "bare/packers.hpp"
#include "bare/runner.hpp"
#include "cpu/bare_tiles.hpp"
#include "cpu/float_environment.hpp"
#include "cpu/memory.hpp"
#include "cpu/schedule.hpp"

namespace bitfold::cpu {
namespace {

using bare::DecodeBuffers, bare::EncodeBuffers, bare::Job, bare::LineJob;

/// A task's payloads stay in the second cache until they are placed.
constexpr std::uint32_t kTaskTiles = 128;
constexpr std::uint64_t kPageValues = (1U << kPageBytesLog2) / 4;

TileRun run_of(const Job& job, std::size_t task) {
  const auto first = static_cast<std::uint32_t>(task * kTaskTiles);
  return {first, std::min(first + kTaskTiles, job.tile_count)};
}

class CpuRunner final : public bare::Runner {
 public:
  CpuRunner(const bare::Passes& passes, unsigned threads) : passes_(passes), threads_(threads) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return passes_.between_bytes(); }
  [[nodiscard]] Launches launches() const override { return {}; }

  void encode(const EncodeBuffers& buffers, std::byte* workspace, Stream /*stream*/) const override {
    *buffers.outcome = {};
    if (const auto& lines = passes_.lines) {
      if (!passes_.blocks)
        bare::report_written(*buffers.outcome, lines->residual_bytes(), buffers.stream_bytes);
      if (buffers.outcome->fault != 0) return;
      encode_lines(*lines, buffers, passes_.blocks ? workspace : buffers.stream);
    }
    if (const auto& blocks = passes_.blocks)
      encode_blocks(*blocks, passes_.lines ? buffers.with(workspace) : buffers);
  }

  void decode(const DecodeBuffers& buffers, std::byte* workspace, Stream /*stream*/) const override {
    *buffers.outcome = {};
    if (const auto& blocks = passes_.blocks)
      decode_blocks(*blocks, passes_.lines ? buffers.with(workspace) : buffers);
    if (const auto& lines = passes_.lines; lines && buffers.outcome->fault == 0)
      decode_lines(*lines, passes_.blocks ? workspace : buffers.stream, buffers.values);
  }

 private:
  template <class F>
  void each_line(const LineJob& job, F f) const {
    const std::uint64_t task_lines = kTaskTiles * kTileValues / job.grid.cell.x;
    Crew().run(divide_up(job.line_count(), task_lines),
               threads_for(job.grid.padded_count() / kPageValues, threads_), [&](std::size_t task, unsigned) {
                 const DefaultFloatEnvironment environment;
                 bare::with_element(job.type, [&](auto element) {
                   f(element, task * task_lines, std::min((task + 1) * task_lines, job.line_count()));
                 });
               });
  }

  void encode_lines(const LineJob& job, const EncodeBuffers& buffers, std::byte* residuals) const {
    each_line(job, [&]<class Element>(Element, std::uint64_t first, std::uint64_t end) {
      bare::Quantizer<Element> quantizer(job.steps);
      for (std::uint64_t line = first; line < end; ++line) {
        bare::CellLine(job.grid, line)
            .encode(quantizer, static_cast<const Element*>(buffers.values),
                    reinterpret_cast<bare::Residual<Element>*>(residuals), *buffers.outcome);
      }
      quantizer.report_worst(quantizer.worst(), *buffers.outcome);
    });
  }

  void decode_lines(const LineJob& job, const std::byte* residuals, void* values) const {
    each_line(job, [&]<class Element>(Element, std::uint64_t first, std::uint64_t end) {
      const bare::Quantizer<Element> quantizer(job.steps);
      for (std::uint64_t line = first; line < end; ++line) {
        bare::CellLine(job.grid, line)
            .decode(quantizer, reinterpret_cast<const bare::Residual<Element>*>(residuals),
                    static_cast<Element*>(values));
      }
    });
  }

  [[nodiscard]] unsigned threads_of(const Job& job) const {
    return threads_for(job.tile_count * std::size_t{kTileValues} / kPageValues, threads_);
  }

  void encode_blocks(const Job& job, const EncodeBuffers& buffers) const {
    std::vector<Block> payloads(threads_of(job));
    std::uint64_t end = job.first_payload;
    Crew crew;
    Crew::Step placing;
    crew.run(divide_up(job.tile_count, kTaskTiles), threads_of(job), [&](std::size_t task, unsigned thread) {
      const DefaultFloatEnvironment environment;
      if (!payloads[thread])
        payloads[thread] = allocate(std::size_t{std::min(kTaskTiles, job.tile_count)} * bare::kMaxTileBytes);
      const std::size_t bytes = encode_tiles(job, run_of(job, task), buffers, payloads[thread].get());
      std::uint64_t start = 0;
      crew.in_order(placing, task, [&] { start = std::exchange(end, end + bytes); });
      if (start + bytes <= buffers.stream_bytes)
        std::copy_n(payloads[thread].get(), bytes, buffers.stream + start);
    });
    if (job.first_payload <= buffers.stream_bytes) bare::write_surroundings(job, buffers.stream);
    bare::report_written(*buffers.outcome, end, buffers.stream_bytes);
  }

  void decode_blocks(const Job& job, const DecodeBuffers& buffers) const {
    bare::check_count(job, buffers);
    const bool is_alone = threads_of(job) == 1;
    std::uint64_t end = job.first_payload;
    std::uint32_t last_value = job.value_before;
    Crew crew;
    Crew::Step finding;
    Crew::Step carrying;
    crew.run(divide_up(job.tile_count, kTaskTiles), threads_of(job), [&](std::size_t task, unsigned) {
      const DefaultFloatEnvironment environment;
      const TileRun run = run_of(job, task);
      std::uint64_t start = 0;
      bool is_inside = false;
      crew.in_order(finding, task, [&] {
        start = std::exchange(end, skip_tiles(job, run, buffers, end));
        is_inside = start <= end && end <= buffers.stream_bytes && (end > 0 || !job.packing.is_interleaved());
      });
      const std::uint32_t last =
          is_inside ? decode_tiles(job, run, buffers, start, is_alone ? last_value : 0) : 0;
      if (is_alone) last_value = last;
      if (is_alone || !job.packing.is_delta) return;
      // A thread among several learns only now what its differences start from.
      std::uint32_t before = 0;
      crew.in_order(carrying, task, [&] { before = std::exchange(last_value, last_value + last); });
      const std::span values(static_cast<std::uint32_t*>(buffers.values), job.value_count);
      const auto rest = values.subspan(std::size_t{run.first} * kTileValues);
      for (std::uint32_t& value : rest.first(std::min<std::size_t>(rest.size(), kTaskTiles * kTileValues)))
        value += before;
    });
    bare::report_read(*buffers.outcome, end, buffers.stream_bytes);
  }

  bare::Passes passes_;
  unsigned threads_;
};

}  // namespace

std::unique_ptr<bare::Runner> load(const bare::Passes& passes, unsigned threads) {
  return std::make_unique<CpuRunner>(passes, threads);
}

}  // namespace bitfold::cpu

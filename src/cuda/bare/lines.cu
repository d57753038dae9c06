// Cells of any shape, in a launch of their own.
#include "bitfold/cuda/warp.cuh"
#include "cuda/bare/kernels.hpp"

namespace bitfold::cuda {
namespace {

BITFOLD_DEVICE std::uint64_t line_number() { return std::uint64_t{blockIdx.x} * kBareThreads + threadIdx.x; }

template <class Element>
__global__ void __launch_bounds__(kBareThreads)
    encode_lines(const __grid_constant__ LineArguments arguments) {
  const bare::LineJob& job = arguments.job;
  if (const auto& capacity = arguments.capacity_bytes) {
    if (line_number() == 0) bare::report_written(*arguments.outcome, job.residual_bytes(), *capacity);
    if (job.residual_bytes() > *capacity) return;
  }
  bare::Quantizer<Element> quantizer(job.steps);
  if (line_number() < job.line_count()) {
    bare::CellLine(job.grid, line_number())
        .encode(quantizer, in_global(static_cast<const Element*>(arguments.from)),
                in_global(static_cast<bare::Residual<Element>*>(arguments.to)), *arguments.outcome);
  }
  if constexpr (bare::Quantizer<Element>::kIsFloat) {
    const auto worst = Warp::greatest(quantizer.worst());
    Warp::once([&] { quantizer.report_worst(worst, *arguments.outcome); });
  }
}

template <class Element>
__global__ void __launch_bounds__(kBareThreads)
    decode_lines(const __grid_constant__ LineArguments arguments) {
  const bare::LineJob& job = arguments.job;
  if (line_number() >= job.line_count()) return;
  bare::CellLine(job.grid, line_number())
      .decode(bare::Quantizer<Element>(job.steps),
              in_global(static_cast<const bare::Residual<Element>*>(arguments.from)),
              in_global(static_cast<Element*>(arguments.to)));
}

}  // namespace

Kernel<LineArguments> line_kernel(const bare::LineJob& job, bool encodes) {
  return {bare::with_element(job.type,
                             [&]<class Element>(Element) {
                               return encodes ? encode_lines<Element> : decode_lines<Element>;
                             }),
          kBareThreads, 0};
}

}  // namespace bitfold::cuda

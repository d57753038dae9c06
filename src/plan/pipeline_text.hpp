// Pipelines as text, such as `tiles(shape=4x8x32) | quantize(abs=1e-3) | lorenzo | groups`.
#pragma once

#include "format/headers.hpp"

namespace bitfold {

inline constexpr std::size_t kMaxPipelineLength = 4096;

struct StageRequest {
  StageCode code;
  std::vector<const Parameter*> open_parameters;  ///< Those that the text left to the chooser.
  std::size_t column = 0;                         ///< Where the text names it, from 1.
};

struct LayoutRequest {
  TileShape shape;
  std::optional<std::uint32_t> x_axes;
  std::optional<std::uint32_t> y_axes;
  bool transposed = false;

  [[nodiscard]] TileLayout for_rank(std::size_t rank) const;
};

/// What a text fixes. The chooser picks the rest.
struct PipelineRequest {
  std::optional<LayoutRequest> layout;
  std::optional<std::vector<StageRequest>> stages;
  std::optional<Bound> bound;

  [[nodiscard]] bool applies_bound() const;
};

/// Errors name the column at fault.
PipelineRequest parse_pipeline(std::string_view text);
void check_pipeline(const PipelineRequest& request, const ArraySpec& spec, Bound::Kind bound);

/// Every program that the stages allow, one for each combination of their open parameters.
std::vector<Program> programs_of(const std::vector<StageRequest>& stages);

std::string pipeline_text(const Choice& choice, const Bound& bound);

}  // namespace bitfold

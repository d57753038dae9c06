// Pipelines as text, such as `tiles(shape=4x8x32) | quantize(abs=1e-3) | lorenzo | groups`.
#pragma once

#include "format/headers.hpp"

namespace bitfold {

struct StageRequest {
  StageCode code;
  std::vector<const Parameter*> open_parameters;  ///< Those that the text left to the chooser.
  std::size_t column = 0;                         ///< Where the text names it, from 1.
  bool has_open_data = false;                     ///< Its data words follow as requests of their own.
  bool operator==(const StageRequest&) const = default;
};

struct LayoutRequest {
  TileShape shape;
  std::optional<std::uint32_t> x_axes;
  std::optional<std::uint32_t> y_axes;
  bool transposed = false;

  [[nodiscard]] TileLayout for_rank(std::size_t rank) const;
  bool operator==(const LayoutRequest&) const = default;
};

using StageRequests = std::vector<StageRequest>;

struct DictionaryRequest {
  std::optional<std::uint32_t> capacity;
  std::optional<StageRequests> values;
  std::size_t column = 0;
};

/// What a text fixes. The chooser picks the rest.
struct PipelineRequest {
  std::optional<LayoutRequest> layout;
  std::size_t validity_column = 0;  ///< 0 unless the text names it.
  std::optional<DictionaryRequest> dictionary;
  std::optional<StageRequests> stages;  ///< In the order of a `Program`.
  std::optional<Bound> bound;

  [[nodiscard]] bool applies_bound() const;
};

/// Errors name the column at fault.
PipelineRequest parse_pipeline(std::string_view text);
void check_pipeline(const PipelineRequest& request, const ArraySpec& spec, Bound::Kind bound);

/// Every program that the stages allow, one for each combination of their open parameters.
std::vector<Program> programs_of(const StageRequests& stages);

/// Whether any of the stages has this property.
bool any_stage(const StageRequests& stages, bool (*has)(const StageInfo&));

std::string pipeline_text(const Choice& choice, const FrameHeader& frame);

}  // namespace bitfold

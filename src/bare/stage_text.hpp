// The pipeline text of a bare stream: `quantize`, `tiled_lorenzo` and `planes`, each at most once and in that
// order.
#pragma once

#include "bare/job.hpp"

namespace bitfold::bare {

struct CellRequest {
  std::optional<Xyz> cell;
  bool predicts = true;
  std::optional<Shape> shape;  ///< In place of the array's own.
};

struct StageText {
  std::optional<Bound> bound;
  std::optional<CellRequest> cells;
};

/// Errors name the column at fault. `planes` must agree with the format.
StageText parse_stages(std::string_view text, const ArraySpec& spec, const Packing& packing);

}  // namespace bitfold::bare

// The name of a format is short for settings of the stages.
#pragma once

#include "bare/job.hpp"

namespace bitfold::bare {

struct NamedFormat {
  Packing packing;
  unsigned cuszp_rank = 0;
  bool cuszp_predicts = false;
};

NamedFormat parse_format(std::string_view name);

}  // namespace bitfold::bare

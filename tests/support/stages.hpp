// The stages that tests go through.
#pragma once

#include <algorithm>

#include "format/stages.hpp"

namespace bitfold::test {

/// Without those that other tests have registered.
inline std::span<const StageInfo> builtin_stages() {
  const auto all = all_stages();
  return {all.begin(),
          std::ranges::find_if(all, [](const StageInfo& stage) { return stage.id >= kFirstUserStage; })};
}

}  // namespace bitfold::test

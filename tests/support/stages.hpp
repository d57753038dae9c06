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

/// A legal value, as pipeline text has it. Different numbers mostly give different ones.
inline std::string some_value(const Parameter& parameter, std::uint64_t number) {
  constexpr std::array kSides{"auto",    "8x8", "3x5x7",  "32",   "2x4x16", "255",
                              "200x2x2", "1",   "8x8x16", "9x11", "4x4x4"};
  return parameter.is_sides ? kSides[number % kSides.size()]
                            : value_text(parameter, static_cast<unsigned>(number % parameter.count()));
}

}  // namespace bitfold::test

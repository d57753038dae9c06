// What pipelines can be made of.
#pragma once

#include "bitfold/types.hpp"

namespace bitfold {

struct ParameterDescription {
  enum class Kind : std::uint8_t {
    name,      ///< One of `names`.
    integer,   ///< From `least` to `most`.
    bound,     ///< A number that is not negative. Left out, it is `Options::bound`.
    shape,     ///< The sides of a tile, such as 4x8x32.
    pipeline,  ///< A child pipeline.
  };

  std::string name;
  Kind kind = Kind::name;
  std::vector<std::string> names{};
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  /// As text would give it. With none, bitfold decides from the array.
  std::optional<std::string> default_value{};
};

struct StageDescription {
  std::string name;
  std::string summary;
  std::string takes;  ///< "anything", "bits", "floats", or a list of types.
  std::string gives;  ///< "bits", "the same", or for a packer "nothing".
  std::vector<ParameterDescription> parameters{};
};

/// Every name that pipeline text can have: `tiles`, `validity`, `dict`, and then the stages.
std::vector<StageDescription> list_stages();

}  // namespace bitfold

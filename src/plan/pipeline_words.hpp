// The words of pipeline text that no stage brings.
#pragma once

#include <array>
#include <charconv>

#include "bitfold/types.hpp"

namespace bitfold {

inline constexpr std::string_view kTilesName = "tiles";
inline constexpr std::array<std::string_view, 4> kTilesKeys{"shape", "x_axes", "y_axes", "transposed"};

inline constexpr std::string_view kValidityName = "validity";

inline constexpr std::string_view kDictionaryName = "dict";
inline constexpr std::string_view kDictionaryChild = "values";
inline constexpr std::array<std::string_view, 2> kDictionaryKeys{"entries", kDictionaryChild};

struct BoundKey {
  std::string_view name;
  Bound::Kind kind;
  Bound::Kind applied_as;
};

inline constexpr std::array<BoundKey, 3> kBoundKeys{
    {{"abs", Bound::Kind::absolute, Bound::Kind::absolute},
     {"range", Bound::Kind::range, Bound::Kind::absolute},
     {"pointwise", Bound::Kind::pointwise, Bound::Kind::pointwise}}};

/// In the fewest digits that read back exactly.
template <class Real>
std::string shortest_text(Real value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace bitfold

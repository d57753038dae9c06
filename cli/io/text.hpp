// Numbers, shapes and users' own text, as messages and reports show them.
#pragma once

#include <string>
#include <string_view>

#include "bitfold/types.hpp"

namespace bitfold::io {

/// `text` as one line of valid UTF-8: control characters and stray bytes become `\xNN`.
std::string printable(std::string_view text);

/// Printable, in quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// The fewest digits that read back as `value`.
std::string exact_digits(double value);
std::string rounded_digits(double value, int significant_digits);

/// As Python writes a tuple: "(18, 62)", "(5,)", "()".
std::string shape_text(const Shape& shape);

/// "f32", or "datetime64[ns]".
std::string type_text(const ArraySpec& spec);

/// "f32 (18, 62)".
std::string spec_text(const ArraySpec& spec);

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace bitfold::io

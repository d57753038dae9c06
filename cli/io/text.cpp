#include "io/text.hpp"

#include <array>
#include <bit>
#include <charconv>

namespace bitfold::io {
namespace {

/// Control codes, and the characters that break a line or reorder the text around them.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// The length of the character that `text` starts with, or 0 if that is a control or not UTF-8.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return is_control(lead) ? 0 : 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;

  char32_t code = lead & (0x7fU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if ((next & 0xc0U) != 0x80) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kFirstOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool valid = code >= kFirstOfLength[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return valid && !is_control(code) ? length : 0;
}

template <class... Format>
std::string digits(double value, Format... format) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format...).ptr};
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    if (const std::size_t length = printable_length(text); length > 0) {
      result += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      const auto byte = static_cast<unsigned char>(text.front());
      result += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kMaxLength = 60;
  return '\'' + printable(text.substr(0, kMaxLength)) + (text.size() > kMaxLength ? "...'" : "'");
}

std::string exact_digits(double value) { return digits(value); }

std::string rounded_digits(double value, int significant_digits) {
  return digits(value, std::chars_format::general, significant_digits);
}

std::string shape_text(const Shape& shape) {
  std::string text = "(";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis > 0) text += ", ";
    text += std::to_string(shape[axis]);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::string type_text(const ArraySpec& spec) {
  const std::string name(type_name(spec.type));
  return spec.time_unit.empty() ? name : name + '[' + printable(spec.time_unit) + ']';
}

std::string spec_text(const ArraySpec& spec) { return type_text(spec) + ' ' + shape_text(spec.shape); }

}  // namespace bitfold::io

#include "report.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "io/file.hpp"
#include "io/text.hpp"

namespace bitfold::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    io::throw_system_error("write", "standard output");
  }
}

void print_row(std::string_view label, std::string_view value) {
  constexpr std::size_t kLabelWidth = 16;
  std::string line(label);
  line.resize(std::max(kLabelWidth, label.size() + 1), ' ');
  print(line + io::printable(value) + '\n');
}

double ratio(const FrameInfo& info) {
  return static_cast<double>(info.spec.byte_count()) / static_cast<double>(info.frame_bytes);
}

std::string_view bound_kind_name(Bound::Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>({"lossless", "absolute", "range", "pointwise"});
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string bound_text(const Bound& bound) {
  const std::string kind(bound_kind_name(bound.kind));
  return bound.kind == Bound::Kind::lossless ? kind : kind + " bound " + io::exact_digits(bound.value);
}

std::string sizes_text(std::uint64_t array_bytes, std::uint64_t coded_bytes) {
  const double ratio =
      coded_bytes > 0 ? static_cast<double>(array_bytes) / static_cast<double>(coded_bytes) : 1;
  return std::to_string(array_bytes) + " -> " + std::to_string(coded_bytes) + " bytes, ratio " +
         io::rounded_digits(ratio, 4);
}

void print_header_rows(const FrameHeader& header) {
  print_row("type", io::type_text(header.spec));
  print_row("shape", io::shape_text(header.spec.shape));
  if (header.spec.nullable) print_row("nullable", "yes");
  print_row("error", bound_text(header.bound));
  if (header.fill_value) print_row("fill value", io::exact_digits(*header.fill_value));
}

}  // namespace bitfold::cli

// The wording that the commands' reports share.
#pragma once

#include "bitfold/types.hpp"

namespace bitfold::cli {

/// To standard output. Throws if that fails.
void print(std::string_view text);

/// One line of a two-column report.
void print_row(std::string_view label, std::string_view value);

double ratio(const FrameInfo& info);

std::string_view bound_kind_name(Bound::Kind kind);

/// "lossless", or "absolute bound 0.001" in digits that read back exactly.
std::string bound_text(const Bound& bound);

/// "4000 -> 500 bytes, ratio 8".
std::string sizes_text(std::uint64_t array_bytes, std::uint64_t coded_bytes);
inline std::string sizes_text(const FrameInfo& info) {
  return sizes_text(info.spec.byte_count(), info.frame_bytes);
}

/// Type, shape, bound and fill value.
void print_header_rows(const FrameHeader& header);

}  // namespace bitfold::cli

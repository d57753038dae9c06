// A frame of lists: a short header, a frame of their offsets, and one of their ids. docs/format.md is the
// specification.
#pragma once

#include <array>

#include "format/headers.hpp"

namespace bitfold::lists {

struct Header {
  static constexpr std::size_t kBytes = 24;

  bool has_duplicates = false;  ///< Within any one list.
  std::uint64_t offsets_bytes = 0;

  [[nodiscard]] std::array<std::uint32_t, kBytes / 4> words() const;
  /// `start` has the frame's first bytes, or all if it has fewer.
  static Header parse(std::span<const std::byte> start, std::uint64_t frame_bytes);
};

bool is_index_type(Type type);

}  // namespace bitfold::lists

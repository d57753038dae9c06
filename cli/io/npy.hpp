// Headers of NumPy's .npy files, versions 1 to 3, as pure functions over bytes. Any input gives a result or
// a `bitfold::Error`.
#pragma once

#include "bitfold/types.hpp"

namespace bitfold::io {

/// Magic, version and the widest length field. Every valid header is longer.
inline constexpr std::size_t kNpyPreambleBytes = 12;
inline constexpr std::size_t kMaxNpyHeaderBytes = 1 << 20;

struct NpyHeader {
  ArraySpec spec;
  bool big_endian = false;
  bool fortran_order = false;
  std::size_t header_bytes = 0;  ///< Where the values start.
};

bool has_npy_magic(std::span<const std::byte> file_start);

/// The size of the whole header, from the first `kNpyPreambleBytes` of the file.
std::size_t npy_header_bytes(std::span<const std::byte> file_start);

/// Bytes past the header are ignored.
NpyHeader parse_npy_header(std::span<const std::byte> file_start);

/// A version 1 header for little-endian values in C order. Throws for bf16, which .npy cannot name.
std::vector<std::byte> make_npy_header(const ArraySpec& spec);

/// Splits "NAME[UNIT]" into the name and a valid NumPy time unit, which is empty if there are no brackets.
std::pair<std::string_view, std::string_view> split_time_unit(std::string_view text);

}  // namespace bitfold::io

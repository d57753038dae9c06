// An open file, with reads and writes that finish or throw.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <span>
#include <string>

#include "bitfold/types.hpp"

namespace bitfold::io {

/// The path that stands for standard input or output.
inline constexpr std::string_view kStandardStream = "-";

/// Throws "cannot ACTION NAME: " and the reason that `errno` holds.
[[noreturn]] void throw_system_error(std::string_view action, std::string_view name);

class File {
 public:
  File() = default;

  /// Owns what `open` or its like has just returned, or throws its error. `name` is for messages.
  File(int descriptor, std::string_view name);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// An empty file with no name, on disk unless `size_bytes` is small.
  static File scratch(std::uint64_t size_bytes);

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] struct stat status() const;

  /// Without an offset, both go on from the file's position. The count is short only at the end of the file.
  std::size_t read(std::span<std::byte> out, std::optional<std::uint64_t> offset = {}) const;
  void write(std::span<const std::byte> bytes, std::optional<std::uint64_t> offset = {}) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

}  // namespace bitfold::io

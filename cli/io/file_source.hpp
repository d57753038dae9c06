// A file, a pipe or standard input as a source of bytes.
#pragma once

#include <vector>

#include "bitfold/stream.hpp"
#include "io/file.hpp"

namespace bitfold::io {

class FileSource final : public Source {
 public:
  /// "-" is standard input, from its present position.
  explicit FileSource(const std::string& path);

  std::size_t read(std::uint64_t offset, std::span<std::byte> out) override;
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }

  /// The first `count` bytes, or all if there are fewer, valid until the next call. They can be read again,
  /// also from a pipe; a pipe that `read` has taken further gives only those that were peeked at before.
  std::span<const std::byte> peek(std::size_t count);

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] const std::string& name() const { return file_.name(); }

 private:
  File file_;
  std::optional<std::uint64_t> size_;
  std::uint64_t start_ = 0;       ///< Where offset 0 lies in a file that can seek.
  std::uint64_t pipe_bytes_ = 0;  ///< Taken from a pipe so far.
  std::vector<std::byte> head_;
};

}  // namespace bitfold::io

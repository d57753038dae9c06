// The values of a .npy or raw file as the library takes them: dense, little-endian and in C order.
#pragma once

#include "io/file_source.hpp"
#include "io/fortran_order.hpp"

namespace bitfold::io {

/// What the caller says that a file holds. A raw file needs type and shape; a .npy header must agree with
/// whichever is given.
struct ExpectedSpec {
  std::optional<Type> type{};
  std::string time_unit{};
  std::optional<Shape> shape{};
};

/// The file must hold exactly the array. That is checked at once or, for a pipe, before the last value is
/// handed on.
class ArraySource final : public Source {
 public:
  /// `file` must outlive this object. A Fortran-order array is reordered by the first read, which reports
  /// to `on_reorder`.
  explicit ArraySource(FileSource& file, const ExpectedSpec& expected = {}, OnProgress on_reorder = {});

  [[nodiscard]] const ArraySpec& spec() const { return spec_; }

  /// Reads whole values only.
  std::size_t read(std::uint64_t offset, std::span<std::byte> out) override;
  [[nodiscard]] std::optional<std::uint64_t> size() const override;

 private:
  void read_npy_header(const ExpectedSpec& expected);
  void take_raw_spec(const ExpectedSpec& expected);
  void read_stored(std::uint64_t offset, std::span<std::byte> out);
  void check_pipe_ends();
  [[nodiscard]] File reorder();
  [[noreturn]] void refuse(const std::string& reason) const;
  [[noreturn]] void refuse_size(std::optional<std::uint64_t> found_bytes) const;

  FileSource& file_;
  OnProgress on_reorder_;
  ArraySpec spec_;
  std::uint64_t array_bytes_ = 0;
  std::uint64_t header_bytes_ = 0;  ///< 0 for a raw file.
  bool big_endian_ = false;
  bool needs_reorder_ = false;
  std::optional<File> reordered_;
};

}  // namespace bitfold::io

#include "io/array_source.hpp"

#include <algorithm>

#include "io/file_kind.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"
#include "io/words.hpp"

namespace bitfold::io {
namespace {

void swap_bytes(std::span<std::byte> values, std::size_t value_bytes) {
  visit_word(value_bytes, [values]<class Word>(Word) {
    for (std::size_t i = 0; i < values.size(); i += sizeof(Word)) {
      const auto swapped =
          static_cast<Word>(__builtin_bswap64(load_word<Word>(&values[i])) >> (64 - 8 * sizeof(Word)));
      std::memcpy(&values[i], &swapped, sizeof(Word));
    }
  });
}

}  // namespace

ArraySource::ArraySource(FileSource& file, const ExpectedSpec& expected, OnProgress on_reorder)
    : file_(file), on_reorder_(std::move(on_reorder)) {
  if (has_npy_magic(file_.peek(kNpyPreambleBytes))) {
    read_npy_header(expected);
  } else {
    take_raw_spec(expected);
  }
  array_bytes_ = spec_.byte_count();
  if (const auto size = file_.size()) {
    if (*size - header_bytes_ != array_bytes_) refuse_size(*size - header_bytes_);
  } else if (array_bytes_ == 0) {
    check_pipe_ends();
  }
}

std::size_t ArraySource::read(std::uint64_t offset, std::span<std::byte> out) {
  if (offset >= array_bytes_) return 0;
  out = out.first(std::min<std::uint64_t>(out.size(), array_bytes_ - offset));
  if (needs_reorder_) {
    if (!reordered_) reordered_ = reorder();
    reordered_->read(out, offset);
  } else {
    read_stored(offset, out);
  }
  if (big_endian_) {
    const std::size_t value_bytes = type_bytes(spec_.type);
    if (offset % value_bytes != 0 || out.size() % value_bytes != 0) refuse("a read splits a value");
    swap_bytes(out, value_bytes);
  }
  return out.size();
}

std::optional<std::uint64_t> ArraySource::size() const {
  return file_.size() ? std::optional(array_bytes_) : std::nullopt;
}

void ArraySource::read_npy_header(const ExpectedSpec& expected) {
  NpyHeader header;
  try {
    header = parse_npy_header(file_.peek(npy_header_bytes(file_.peek(kNpyPreambleBytes))));
  } catch (const Error& error) {
    if (error.status() == Status::io_error) throw;
    refuse(error.what());
  }
  spec_ = header.spec;
  header_bytes_ = header.header_bytes;
  big_endian_ = header.big_endian;
  needs_reorder_ = header.fortran_order && orders_differ(spec_.shape);

  const ArraySpec wanted{expected.type.value_or(spec_.type), expected.shape.value_or(spec_.shape),
                         expected.type ? expected.time_unit : spec_.time_unit};
  if (wanted != spec_) {
    refuse("its .npy header says " + spec_text(spec_) + ", which does not match " + spec_text(wanted));
  }
}

void ArraySource::take_raw_spec(const ExpectedSpec& expected) {
  if (expected.type && expected.shape) {
    spec_ = {*expected.type, *expected.shape, expected.time_unit};
  } else if (const auto kind = recognise(file_); kind && !expected.type && !expected.shape) {
    refuse("not a .npy array: it is " + *kind);
  } else {
    refuse("not a .npy array; for raw values give both --dtype and --shape");
  }
}

void ArraySource::read_stored(std::uint64_t offset, std::span<std::byte> out) {
  const std::size_t count = file_.read(header_bytes_ + offset, out);
  if (count < out.size()) refuse_size(offset + count);
  if (!file_.size() && offset + count == array_bytes_) check_pipe_ends();
}

void ArraySource::check_pipe_ends() {
  std::byte extra{};
  if (file_.read(header_bytes_ + array_bytes_, {&extra, 1}) > 0) refuse_size(std::nullopt);
}

File ArraySource::reorder() {
  if (file_.size()) {
    return to_c_order([this](auto offset, auto out) { read_stored(offset, out); }, spec_, on_reorder_);
  }
  // Reordering jumps about in its input, so a pipe is copied first.
  constexpr std::uint64_t kPieceBytes = 1 << 20;
  const File copy = File::scratch(array_bytes_);
  std::vector<std::byte> piece;
  for (std::uint64_t offset = 0; offset < array_bytes_; offset += piece.size()) {
    piece.resize(std::min(kPieceBytes, array_bytes_ - offset));
    read_stored(offset, piece);
    copy.write(piece);
  }
  return to_c_order([&copy](auto offset, auto out) { copy.read(out, offset); }, spec_, on_reorder_);
}

void ArraySource::refuse(const std::string& reason) const {
  throw Error(Status::invalid_argument, file_.name() + ": " + reason);
}

/// Nothing for `found_bytes` means a pipe that goes on past the array.
void ArraySource::refuse_size(std::optional<std::uint64_t> found_bytes) const {
  const std::string sizes = spec_text(spec_) + " takes " + std::to_string(array_bytes_) + " bytes, but " +
                            (found_bytes ? std::to_string(*found_bytes) : "more");
  if (header_bytes_ > 0) {
    const bool truncated = found_bytes && *found_bytes < array_bytes_;
    refuse((truncated ? "truncated: " : "too long: ") + sizes + " follow the .npy header");
  }
  const auto kind = file_.size() ? recognise(file_) : std::nullopt;
  refuse("size does not match type and shape: " + sizes + " are there" + (kind ? "; it is " + *kind : ""));
}

}  // namespace bitfold::io

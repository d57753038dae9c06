#include <algorithm>

#include "commands.hpp"
#include "comparison.hpp"
#include "frame_file.hpp"
#include "io/text.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace bitfold::cli {
namespace {

class DiscardingSink final : public Sink {
 public:
  void write(std::span<const std::byte> /*bytes*/) override {}
};

/// Reads the original in step with the decoded values that it is given.
class ComparingSink final : public Sink {
 public:
  ComparingSink(Source& original, Comparison& comparison) : original_(original), comparison_(comparison) {}

  void write(std::span<const std::byte> decoded) override {
    while (!decoded.empty()) {
      const auto piece = std::span(buffer_).first(std::min(decoded.size(), buffer_.size()));
      offset_ += original_.read(offset_, piece);
      comparison_.add(piece, decoded.first(piece.size()));
      decoded = decoded.subspan(piece.size());
    }
  }

 private:
  static constexpr std::size_t kPieceBytes = 256 << 10;  // Still in the cache when it is compared.

  Source& original_;
  Comparison& comparison_;
  std::vector<std::byte> buffer_ = std::vector<std::byte>(kPieceBytes);
  std::uint64_t offset_ = 0;
};

void decode_all(FrameReader& frame, const std::string& name, Sink& sink, Progress& progress) {
  MeteredSink metered(sink, {progress, "verifying", frame.header().spec.byte_count()});
  frame.decompress(metered);
  progress.erase();
  print_row("file", name);
  print_header_rows(frame.header());
  print_row("integrity", "ok");
}

void compare_with_original(FrameReader& frame, const std::string& name, const std::string& original_path,
                           Progress& progress) {
  const FrameHeader& header = frame.header();
  refuse_nulls(header);
  io::FileSource file(original_path);
  io::ArraySource original(file, {header.spec.type, header.spec.time_unit, header.spec.shape},
                           progress.on_reorder());
  Comparison comparison(header);
  ComparingSink sink(original, comparison);
  decode_all(frame, name, sink, progress);

  const ErrorSummary errors = comparison.summary();
  print_row("largest error", io::exact_digits(errors.largest));
  if (header.bound.kind == Bound::Kind::pointwise)
    print_row("  relative", io::exact_digits(errors.largest_relative));
  print_row("PSNR", io::rounded_digits(errors.psnr_db, 5) + " dB");
  print_row("bias", io::rounded_digits(errors.bias, 4));
  comparison.check();
  print_row("original", header.bound.value == 0 ? "identical" : "every value is within the bound");
}

}  // namespace

void run_verify(const Arguments& arguments) {
  if (arguments.input == io::kStandardStream && arguments.original == io::kStandardStream) {
    throw Error(Status::invalid_argument, "only one of FILE and ORIGINAL can be standard input");
  }
  Progress progress;
  io::FileSource input(arguments.input);
  with_frame(input, arguments.execution, [&](FrameReader& frame) {
    if (arguments.original) return compare_with_original(frame, input.name(), *arguments.original, progress);
    DiscardingSink sink;
    decode_all(frame, input.name(), sink, progress);
  });
}

}  // namespace bitfold::cli

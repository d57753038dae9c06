// Arrays and frames of any size, a segment at a time, in about 256 MiB of memory. The bytes are those that
// the in-memory calls give. Reading overlaps writing, so a source and a sink are each called from one thread
// at a time, but not always the caller's. Their exceptions pass through to the caller.
#pragma once

#include <memory>

#include "bitfold/types.hpp"

namespace bitfold {

/// Bytes to read, into host memory.
class Source {
 public:
  virtual ~Source() = default;

  /// Fills `out` from `offset` and returns the count, which is short only at the end of the data.
  virtual std::size_t read(std::uint64_t offset, std::span<std::byte> out) = 0;

  /// Nothing for a pipe. Each read from a pipe starts where the last one ended.
  [[nodiscard]] virtual std::optional<std::uint64_t> size() const = 0;
};

/// Takes bytes in order, from host memory.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(std::span<const std::byte> bytes) = 0;
};

/// Reads the first `spec.byte_count()` bytes of `array` and writes their frame. A range bound reads them
/// twice, and so is refused on a pipe.
FrameInfo compress(Source& array, const ArraySpec& spec, Sink& frame, const Options& options = {},
                   const Execution& execution = {});

/// Reads the frame that is all of `frame`. After `header()`, a pipe serves one more call; a file, any number.
class FrameReader {
 public:
  /// Reads and checks the header. `frame` must outlive the reader.
  explicit FrameReader(Source& frame, const Execution& execution = {});
  FrameReader(FrameReader&&) noexcept;
  FrameReader& operator=(FrameReader&&) noexcept;
  ~FrameReader();

  [[nodiscard]] const FrameHeader& header() const;

  /// Checks and reads the segment headers, but no pages.
  FrameInfo inspect();

  /// Writes the array in C order, in whole values. Only values that passed their check reach the sink.
  /// The bitmap of a nullable array follows its values, and so takes memory meanwhile: a bit for each.
  void decompress(Sink& array);

  /// Likewise for a box, reading only the pages that it touches. Runs on the CPU.
  void decompress(const Region& region, Sink& values);

  /// The values at indices in C order, as an array of `taken_spec`, likewise.
  void take(std::span<const std::uint64_t> indices, std::span<std::byte> values);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bitfold

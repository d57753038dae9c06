// Bare streams: arrays in the layouts of other systems, byte for byte. Such a stream has no header and no
// check, so its reader must be given the type, shape and options that its writer had. docs/bare.md has the
// layouts. Pointers may be host or device memory, and all calls are safe from many threads at once.
#pragma once

#include "bitfold/bitfold.hpp"

namespace bitfold::bare {

/// Counting the padding that `tiled_lorenzo` adds. A bp32 stream holds fewer than 2^32.
inline constexpr std::uint64_t kMaxValues = std::uint64_t{1} << 35;

struct Options {
  /// `cuszp:1d|2d|3d:fixed|plain|outlier`, `planes:BLOCK:plain|outlier`, `bp32[:delta]`,
  /// `bp32-prefixed[:delta]` or `raw`.
  std::string format;
  /// For floats. It sets the step, which is twice an absolute bound. Only the calls that return a `Report`
  /// take a range bound.
  Bound bound{};
  /// The stages before `planes` or `raw`: `quantize`, `tiled_lorenzo`, or both.
  std::string pipeline{};
};

struct Report {
  std::uint64_t stream_bytes = 0;
  Bound bound{};  ///< What decoding must be given: absolute, or lossless.
  /// Of any decoded value. These layouts hold no exceptions, so rounding can take it slightly past the bound.
  double largest_error = 0;
};

struct Compressed : Report {
  Buffer stream;
};

/// No stream of such an array is larger. Throws what is wrong with the options.
std::uint64_t max_stream_bytes(const ArraySpec& spec, const Options& options);

/// Returns the stream on the side where the array lies.
Compressed compress(const ArrayView& array, const Options& options, const Execution& execution = {});
/// If the stream does not fit, throws and writes nothing outside `stream`.
Report compress(const ArrayView& array, std::span<std::byte> stream, const Options& options,
                const Execution& execution = {});

/// Returns the array on the side where the stream lies.
Buffer decompress(std::span<const std::byte> stream, const ArraySpec& spec, const Options& options,
                  const Execution& execution = {});
void decompress(std::span<const std::byte> stream, const ArraySpec& spec, std::span<std::byte> array,
                const Options& options, const Execution& execution = {});

/// The array of a bp32 stream, which starts with its length. Nothing for the formats that do not say.
std::optional<ArraySpec> stored_spec(std::span<const std::byte> stream, const Options& options,
                                     const Execution& execution = {});

// The same a slab of about 64 MiB at a time. Where a layout has all heads before all payloads, an array of
// several slabs is read twice, and so is refused on a pipe.
Report compress(Source& array, const ArraySpec& spec, Sink& stream, const Options& options,
                const Execution& execution = {});
void decompress(Source& stream, const ArraySpec& spec, Sink& array, const Options& options,
                const Execution& execution = {});

/// What a run of a plan reports.
struct Outcome {
  /// Set by compression, also when the stream did not fit. So a run with no room measures it.
  std::uint64_t stream_bytes = 0;
  double largest_error = 0;
  std::uint64_t fault = 0;  ///< 0 if all went well. `Plan::check` explains any other.
  std::uint64_t given_bytes = 0;
};

/// Options that are checked and ready to run. It is immutable, and cheap to copy. A GPU plan only enqueues
/// work on `stream`, allocates nothing, and takes only memory that its GPU can address; a CPU plan takes
/// host memory and returns when it is done.
class Plan {
 public:
  /// `execution.device` says where it runs, and `Device::automatic` is the CPU.
  Plan(const ArraySpec& spec, const Options& options, const Execution& execution);

  [[nodiscard]] Device device() const;
  [[nodiscard]] std::uint64_t max_stream_bytes() const;
  /// Scratch memory for one run of either direction, aligned to 16 bytes, with any contents.
  [[nodiscard]] std::size_t workspace_bytes() const;
  [[nodiscard]] Launches launches() const;

  /// Here a bp32 stream must be aligned to 4 bytes, and a raw one to its words.
  void compress(const void* array, std::span<std::byte> coded, Outcome* outcome,
                std::span<std::byte> workspace, Stream stream = nullptr) const;
  void decompress(std::span<const std::byte> coded, void* array, Outcome* outcome,
                  std::span<std::byte> workspace, Stream stream = nullptr) const;

  /// Throws the error that `outcome` reports, if any. It must be in host memory by now.
  void check(const Outcome& outcome) const;

  struct State;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace bitfold::bare

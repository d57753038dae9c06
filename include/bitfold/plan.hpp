// Choose once, then run many times: asynchronously, in the caller's memory, or inside a CUDA graph.
#pragma once

#include <memory>

#include "bitfold/types.hpp"

namespace bitfold {

/// What a run reports for one array.
struct Outcome {
  std::uint64_t frame_bytes = 0;  ///< Set by compression, also when the frame did not fit.
  Status status = Status::ok;
  Flaw flaw = Flaw::none;
};

/// Throws the error that `outcome` reports, if any. It must be in host memory by now.
void check(const Outcome& outcome);

struct CompressItem {
  const void* array = nullptr;
  void* frame = nullptr;
  std::uint64_t capacity_bytes = 0;
  Validity validity{};  ///< For a nullable array.
};

struct DecompressItem {
  const void* frame = nullptr;
  std::uint64_t frame_bytes = 0;
  void* array = nullptr;
  /// If set, the frame's size is read from here when the work runs, and `frame_bytes` is the capacity
  /// of its buffer. So decoding can follow encoding with no synchronisation between them.
  const Outcome* written = nullptr;
  /// For a nullable array: room for a bit for each value, in whole and aligned words of 4 bytes. The bits
  /// past the last stay as they are.
  void* validity = nullptr;
};

/// How many kernels one run launches, memsets aside.
struct Launches {
  unsigned to_compress = 0;
  unsigned to_decompress = 0;
};

/// The choices (pipelines, tile shapes) for one array or a batch. A plan is right for any values of the
/// same types and shapes: data unlike the sample costs size only. It is immutable and cheap to copy.
///
/// Making a plan reads the data and synchronises. Running a GPU plan only enqueues work on `stream`; all
/// that it is given by pointer must be memory that its GPU can address, and must outlive that work, as
/// must the plan. Running a CPU plan takes host memory and returns when it is done.
class Plan {
 public:
  /// A plan for both directions. `Device::automatic` is the GPU if any array lies there.
  static Plan for_arrays(std::span<const ArrayView> arrays, const Options& options = {},
                         const Execution& execution = {});
  static Plan for_array(const ArrayView& array, const Options& options = {},
                        const Execution& execution = {}) {
    return for_arrays({&array, 1}, options, execution);
  }

  /// A plan with the choices, bounds and fill values that these frames were made with.
  static Plan for_frames(std::span<const std::span<const std::byte>> frames, const Execution& execution = {});
  static Plan for_frame(std::span<const std::byte> frame, const Execution& execution = {}) {
    return for_frames({&frame, 1}, execution);
  }

  [[nodiscard]] Device device() const;
  [[nodiscard]] std::size_t array_count() const;
  [[nodiscard]] const ArraySpec& spec(std::size_t array = 0) const;

  /// Scratch memory for one compression, aligned to 8 bytes, with any contents. Runs that may overlap
  /// need one each. Decompression needs none.
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// A CPU plan has none.
  [[nodiscard]] Launches launches() const;
  /// No frame of that array is larger, whatever its values.
  [[nodiscard]] std::uint64_t max_frame_bytes(std::size_t array = 0) const;

  /// The exact size of the frame that `compress` would make of these values, with none written. It finds its
  /// own workspace, follows `stream`, and returns when it is done.
  [[nodiscard]] std::uint64_t measure(const void* array, Validity validity = {},
                                      Stream stream = nullptr) const;
  /// `items` is in host memory, and their frames are ignored.
  [[nodiscard]] std::vector<std::uint64_t> measure_batch(std::span<const CompressItem> items,
                                                         Stream stream = nullptr) const;

  /// For a plan of one array. `item` is copied before the call returns.
  void compress(const CompressItem& item, Outcome* outcome, std::span<std::byte> workspace,
                Stream stream = nullptr) const;
  void decompress(const DecompressItem& item, Outcome* outcome, Stream stream = nullptr) const;

  /// `items` and `outcomes` have `array_count()` entries each, and are accessed when the work runs.
  void compress_batch(const CompressItem* items, Outcome* outcomes, std::span<std::byte> workspace,
                      Stream stream = nullptr) const;
  void decompress_batch(const DecompressItem* items, Outcome* outcomes, Stream stream = nullptr) const;

  struct State;

 private:
  explicit Plan(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace bitfold

// bitfold's C++ API. The calls here manage memory themselves and return when their work is done; every
// pointer may be host or device memory. plan.hpp has the asynchronous calls, and stream.hpp those for
// data that does not fit in memory. All are safe to call from many threads at once.
#pragma once

#include <memory>

#include "bitfold/pipeline.hpp"
#include "bitfold/plan.hpp"
#include "bitfold/stream.hpp"
#include "bitfold/tree.hpp"
#include "bitfold/types.hpp"

namespace bitfold {

std::string_view version();

/// Why no GPU can be used, or nothing if one can.
std::optional<std::string> cuda_unavailable_reason();

/// Bytes in host or device memory, freed with the last copy of this object.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<std::byte> data, std::size_t size, bool on_device)
      : data_(std::move(data)), size_(size), on_device_(on_device) {}

  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::shared_ptr<std::byte>& owner() const { return data_; }
  [[nodiscard]] bool on_device() const { return on_device_; }
  operator std::span<const std::byte>() const { return {data(), size_}; }  // NOLINT(*-explicit-*)

 private:
  std::shared_ptr<std::byte> data_;
  std::size_t size_ = 0;
  bool on_device_ = false;
};

/// No frame of this array is larger, whatever its values and options.
std::uint64_t max_frame_bytes(const ArraySpec& spec);

/// Returns the frame, on the side where the array lies.
Buffer compress(const ArrayView& array, const Options& options = {}, const Execution& execution = {});

/// Returns the size of the frame. If it does not fit, throws and writes nothing outside `frame`.
std::uint64_t compress(const ArrayView& array, std::span<std::byte> frame, const Options& options = {},
                       const Execution& execution = {});

/// One frame for each array, the same as separate calls give. Device arrays share their launches.
std::vector<Buffer> compress(std::span<const ArrayView> arrays, const Options& options = {},
                             const Execution& execution = {});

/// Checks and reads the first header alone.
FrameHeader read_header(std::span<const std::byte> frame, const Execution& execution = {});

/// Checks and reads all headers; the pages are checked when they are decoded.
FrameInfo inspect(std::span<const std::byte> frame, const Execution& execution = {});

/// Returns the array, on the side where the frame lies.
Buffer decompress(std::span<const std::byte> frame, const Execution& execution = {});

/// After an error, the contents of `array` are unspecified.
void decompress(std::span<const std::byte> frame, std::span<std::byte> array,
                const Execution& execution = {});

/// Decodes a box into `values`, in C order, from the pages that it touches. It runs on the GPU if frame and
/// values both lie there.
void decompress(std::span<const std::byte> frame, const Region& region, std::span<std::byte> values,
                const Execution& execution = {});

/// Decodes the values at indices in C order, from the pages that they touch and on the CPU. A `View` is
/// faster for many, and for more than one call.
void take(std::span<const std::byte> frame, std::span<const std::uint64_t> indices,
          std::span<std::byte> values, const Execution& execution = {});
/// The array that so many indices take from `spec`.
ArraySpec taken_spec(const ArraySpec& spec, std::uint64_t index_count);

/// Decodes `frames[i]` into `arrays[i]`. Device frames share their launches.
void decompress(std::span<const std::span<const std::byte>> frames,
                std::span<const std::span<std::byte>> arrays, const Execution& execution = {});

/// The array that `region` cuts from `spec`. Throws, naming the axis, if the region does not lie inside.
ArraySpec region_spec(const ArraySpec& spec, const Region& region);

/// The extremes that a range bound refers to: of the finite values, without the fill value, and without
/// the value of largest magnitude where that is over a million times any other (an undeclared mask).
/// Two such masks of opposite signs and from 2^60 are both left out. Both ends are 0 if no value is left.
struct ValueRange {
  double min = 0;
  double max = 0;
};

ValueRange value_range(const ArrayView& array, std::optional<double> fill_value = {},
                       const Execution& execution = {});

/// The at most four values that decide that range. For an array that comes in parts, those of all parts
/// together have the range of the whole.
std::vector<double> range_witnesses(const ArrayView& array, std::optional<double> fill_value = {},
                                    const Execution& execution = {});

}  // namespace bitfold

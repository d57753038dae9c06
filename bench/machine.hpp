// What a measurement needs from the side that it runs on, so that one method serves the CPU and the GPU.
#pragma once

#include <functional>

#include "bitfold/bitfold.hpp"
#include "fields.hpp"

namespace bitfold::bench {

using Bytes = std::span<std::byte>;

/// NaN in every float type, and not the NaN that any input holds.
inline constexpr int kPoisonByte = 0xff;

class Machine {
 public:
  virtual ~Machine() = default;

  [[nodiscard]] virtual Execution execution() const = 0;
  [[nodiscard]] virtual Buffer allocate(std::size_t size) const = 0;

  /// Either side may be ordinary host memory, which is ready on return.
  virtual void copy(Bytes to, std::span<const std::byte> from) const = 0;

  /// Overwrites an output, so that a call which skips part of its work fails its check. Done on return.
  virtual void poison(Bytes bytes) const = 0;

  /// Fills `array` with the mirrored field.
  virtual void mirror(const Field& field, const ArraySpec& spec, Bytes array) const = 0;

  [[nodiscard]] virtual std::uint64_t count_broken_promises(const ArrayView& original,
                                                            const std::byte* decoded,
                                                            Bound promise) const = 0;

  /// The time of all that `work` does or enqueues.
  virtual double seconds(const std::function<void()>& work) const = 0;
};

}  // namespace bitfold::bench

// Memory that the GPU addresses, one stream, and CUDA events for a clock.
#pragma once

#include "machine.hpp"

namespace bitfold::bench {

class GpuMachine final : public Machine {
 public:
  enum class Start : std::uint8_t {
    queued,  ///< Behind other work, so that only the device's time counts. For calls that only enqueue.
    idle,    ///< On an idle stream, so that the host's time counts too.
  };
  enum class Memory : std::uint8_t { device, pinned };

  explicit GpuMachine(Start start = Start::queued, Memory memory = Memory::device);

  static std::string name();

  [[nodiscard]] Execution execution() const override {
    return {.device = Device::cuda, .stream = stream_.get()};
  }
  [[nodiscard]] Buffer allocate(std::size_t size) const override;
  void copy(Bytes to, std::span<const std::byte> from) const override;
  void poison(Bytes bytes) const override;
  void mirror(const Field& field, const ArraySpec& spec, Bytes array) const override;
  [[nodiscard]] std::uint64_t count_broken_promises(const ArrayView& original, const std::byte* decoded,
                                                    Bound promise) const override;
  double seconds(const std::function<void()>& work) const override;

 private:
  void wait() const;

  Start start_;
  Memory memory_;
  std::shared_ptr<CUstream_st> stream_;
  Buffer counter_;
};

}  // namespace bitfold::bench

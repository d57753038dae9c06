// Sources and sinks over host memory.
#pragma once

#include "bitfold/stream.hpp"
#include "support/arrays.hpp"

namespace bitfold::test {

enum class Access { file, pipe };
inline constexpr std::array kAccesses{Access::file, Access::pipe};

/// As a pipe it throws on any read that does not start where the last one ended.
class MemorySource final : public Source {
 public:
  MemorySource(std::span<const std::byte> bytes, Access access) : bytes_(bytes), access_(access) {}

  std::size_t read(std::uint64_t offset, std::span<std::byte> out) override;
  [[nodiscard]] std::optional<std::uint64_t> size() const override;
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  std::span<const std::byte> bytes_;
  Access access_;
  std::uint64_t bytes_read_ = 0;
};

struct MemorySink final : Sink {
  void write(std::span<const std::byte> more) override;
  Bytes bytes;
};

Bytes encode_stream(Device device, Access access, const Array& array, const Options& options = {});
Bytes decode_stream(Device device, Access access, std::span<const std::byte> frame);
Bytes decode_stream(Access access, std::span<const std::byte> frame, const Region& region);

}  // namespace bitfold::test

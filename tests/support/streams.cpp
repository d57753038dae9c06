#include "support/streams.hpp"

#include <algorithm>

namespace bitfold::test {

std::size_t MemorySource::read(std::uint64_t offset, std::span<std::byte> out) {
  if (access_ == Access::pipe && offset != bytes_read_) throw std::logic_error("a pipe was asked to seek");
  const auto rest = bytes_.subspan(std::min<std::uint64_t>(offset, bytes_.size()));
  const std::size_t count = std::min(rest.size(), out.size());
  std::copy_n(rest.data(), count, out.data());
  bytes_read_ += count;
  return count;
}

std::optional<std::uint64_t> MemorySource::size() const {
  return access_ == Access::file ? std::optional<std::uint64_t>(bytes_.size()) : std::nullopt;
}

void MemorySink::write(std::span<const std::byte> more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

Bytes encode_stream(Device device, Access access, const Array& array, const Options& options) {
  MemorySource source(array.bytes, access);
  MemorySink sink;
  compress(source, array.spec, sink, options, {device});
  return std::move(sink.bytes);
}

Bytes decode_stream(Device device, Access access, std::span<const std::byte> frame) {
  MemorySource source(frame, access);
  MemorySink sink;
  FrameReader(source, {device}).decompress(sink);
  return std::move(sink.bytes);
}

Bytes decode_stream(Access access, std::span<const std::byte> frame, const Region& region) {
  MemorySource source(frame, access);
  MemorySink sink;
  FrameReader(source).decompress(region, sink);
  return std::move(sink.bytes);
}

}  // namespace bitfold::test

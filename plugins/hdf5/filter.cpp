// The HDF5 filter plug-in: each chunk is one frame.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "bitfold/chunks.hpp"
#include "settings.hpp"

namespace bitfold::hdf5 {
namespace {

/// HDF5 releases chunks with `free`.
struct Chunk {
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> memory;
  std::size_t capacity;
  std::size_t size;

  explicit Chunk(std::size_t bytes)
      : memory(static_cast<std::byte*>(std::malloc(std::max<std::size_t>(bytes, 1)))),
        capacity(bytes),
        size(bytes) {
    if (!memory) throw std::bad_alloc();
  }
  [[nodiscard]] std::span<std::byte> bytes() const { return {memory.get(), size}; }
};

void swap_bytes(std::span<std::byte> values, Type type) {
  const std::size_t size = type_bytes(type);
  for (std::size_t at = 0; at < values.size(); at += size) std::ranges::reverse(values.subspan(at, size));
}

Chunk encode(const Settings& settings, std::span<const std::byte> values) {
  ArrayView array{values.data(), settings.chunk.value_or(ArraySpec{Type::u8, {values.size()}})};
  if (array.spec.byte_count() != values.size())
    throw Error(Status::invalid_argument, "the chunk has not the size that the filter's settings give");
  std::vector<std::byte> swapped;
  if (settings.is_big_endian) {
    swapped.assign(values.begin(), values.end());
    swap_bytes(swapped, array.spec.type);
    array.data = swapped.data();
  }
  Chunk frame(max_frame_bytes(array.spec));
  frame.size = compress(array, frame.bytes(), chunk_options(array, settings.options));
  return frame;
}

Chunk decode(const Settings& settings, std::span<const std::byte> frame) {
  // HDF5 takes the size of the result on trust.
  const ArraySpec spec = settings.chunk ? read_header(frame).spec : inspect(frame).spec;
  if (settings.chunk && spec != *settings.chunk)
    throw Error(Status::damaged, "a frame has not the type and shape of the dataset's chunks");
  Chunk values(spec.decoded_bytes());
  decompress(frame, values.bytes());
  if (settings.is_big_endian) swap_bytes(values.bytes(), spec.type);
  return values;
}

void report(const void* caller, const std::exception& error) noexcept {
  try {
    Library(caller).report(error.what());
  } catch (const std::exception&) {
    std::fprintf(stderr, "bitfold: %s\n", error.what());
  }
}

int set_local(Id properties, Id type, Id /*space*/) {
  const void* caller = __builtin_return_address(0);
  try {
    complete_settings(Library(caller), properties, type);
    return 0;
  } catch (const std::exception& error) {
    report(caller, error);
    return -1;
  }
}

std::size_t filter(unsigned flags, std::size_t value_count, const unsigned* values, std::size_t size,
                   std::size_t* capacity, void** buffer) {
  try {
    const Settings settings = Settings::parse({values, value_count});
    const std::span given(static_cast<const std::byte*>(*buffer), size);
    Chunk result = (flags & kReverseFlag) != 0 ? decode(settings, given) : encode(settings, given);
    if (result.size == 0) throw Error(Status::damaged, "a frame holds no values");
    std::free(*buffer);
    *buffer = result.memory.release();
    *capacity = result.capacity;
    return result.size;
  } catch (const std::exception& error) {
    report(__builtin_return_address(0), error);
    return 0;
  }
}

constexpr FilterClass kFilter{.id = kFilterId, .name = "bitfold", .set_local = set_local, .filter = filter};

}  // namespace
}  // namespace bitfold::hdf5

// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int H5PLget_plugin_type() { return bitfold::hdf5::kFilterPlugin; }
extern "C" [[gnu::visibility("default")]] const void* H5PLget_plugin_info() {
  return &bitfold::hdf5::kFilter;
}
// NOLINTEND(readability-identifier-naming)

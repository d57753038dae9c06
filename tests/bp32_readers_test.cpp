// The decoders of bp32 that run in a user's own loop or kernel.
#include <cstring>

#include "kernels/kernels.hpp"
#include "support/layouts.hpp"

namespace bitfold::test {
namespace {

struct Reader {
  const char* name;
  Device device;
  Team team;
  unsigned thread_count;
};

void PrintTo(const Reader& reader, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << reader.name;
}

class Bp32Readers : public ::testing::TestWithParam<Reader> {
 protected:
  void SetUp() override { require_device(GetParam().device); }

  /// Nothing if the stream is refused.
  static std::optional<Bytes> read(const Bytes& stream, std::size_t count, bool is_prefixed, bool is_delta) {
    const auto [name, device, team, thread_count] = GetParam();
    const Block words(memory_of(device), stream);
    const Block values(memory_of(device), Bytes(4 * count));
    const bp32::View view{words.as<std::uint32_t>(), stream.size() / 4, is_prefixed, is_delta};
    std::uint32_t whole_count = 0;
    if (device == Device::cpu) {
      whole_count = bp32::decode(
          view, [&](std::size_t i, std::uint32_t value) { values.as<std::uint32_t>()[i] += value; });
    } else {
      const Block counter(Memory::device, Bytes(4));
      read_bp32({view, team, values.as<std::uint32_t>(), counter.as<std::uint32_t>()}, thread_count);
      std::memcpy(&whole_count, counter.read().data(), 4);
    }
    EXPECT_TRUE(whole_count == 0 || whole_count == thread_count) << "the threads disagree";
    return whole_count > 0 ? std::optional(values.read()) : std::nullopt;
  }
};

INSTANTIATE_TEST_SUITE_P(, Bp32Readers,
                         ::testing::Values(Reader{"Host", Device::cpu, Team::thread, 1},
                                           Reader{"GpuThread", Device::cuda, Team::thread, 1},
                                           Reader{"GpuWarp", Device::cuda, Team::warp, 32},
                                           Reader{"GpuBlock", Device::cuda, Team::block, 96}),
                         ::testing::PrintToStringParamName());

/// Its blocks go through all widths.
Array every_width(std::size_t count) {
  Random random(count);
  return column(Type::u32, count,
                [&](std::size_t i) { return random.bits() & low_ones((i / 32 + count) % 33); });
}

TEST_P(Bp32Readers, GiveEachValueOnce) {
  for (const std::size_t count : {0, 1, 31, 33, 128, 129, 384, 385, 1024, 2500}) {
    const Array array = every_width(count);
    for (const unsigned form : {0, 1, 2, 3}) {
      EXPECT_EQ(read(reference_bp32(array, form / 2, form % 2), count, form / 2, form % 2), array.bytes)
          << count << " values in form " << form;
    }
  }
}

TEST_P(Bp32Readers, RefuseAWrongLengthOrWidth) {
  constexpr std::size_t kCount = 300;
  for (const bool is_prefixed : {false, true}) {
    const Bytes stream = reference_bp32(every_width(kCount), is_prefixed, true);
    for (std::size_t size = 0; size <= stream.size() + 8; size += 4) {
      Bytes resized = stream;
      resized.resize(size);
      EXPECT_EQ(read(resized, kCount, is_prefixed, true).has_value(), size == stream.size()) << size;
    }
    Bytes too_wide = stream;
    too_wide[4] = std::byte{33};
    EXPECT_FALSE(read(too_wide, kCount, is_prefixed, true));
  }
}

}  // namespace
}  // namespace bitfold::test

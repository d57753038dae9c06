// Stretches of a column, which a GPU decodes in place.
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(Slices);

void expect_region(Device device, const Array& array, const Block& frame, const Region& region) {
  const Array expected = slice(array, region);
  const Block values(memory_of(device), expected.bytes.size());
  decompress(frame.span(), region, values.span(), {device});
  EXPECT_TRUE(same_bytes(values.read(), expected.bytes)) << region.back().begin << ":" << region.back().end;
}

TEST_P(Slices, StartAndEndAnywhereInAnyTree) {
  for (const Type type : {Type::u8, Type::u32, Type::f64}) {
    // Patches lie on the edges of the slices.
    Array array =
        column(type, 34'000, [&](std::size_t i) { return i / 3 % (type == Type::f64 ? 5000 : 13); });
    for (const std::size_t i : {0, 1, 999, 1000, 1023, 1024, 8191, 8192, 33'999}) array.set_word(i, ~i);
    for (const char* pipeline :
         {"for | patches | lanes", "dict | lanes", "runs(ends = delta | lanes) | patches | lanes", "raw"}) {
      SCOPED_TRACE(describe(array.spec, through(pipeline)));
      const Block frame(memory(), encode_on(Device::cpu, array, through(pipeline)));
      for (const Interval part :
           {Interval{0, 1}, {1, 1024}, {1000, 1001}, {1023, 8193}, {8192, 9216}, {32'767, 34'000}, {7, 7}})
        expect_region(device(), array, frame, {part});
    }
  }
}

TEST_P(Slices, OfSeveralAxesNeedNotBeOneStretch) {
  const Array array = smooth(Type::i32, {6, 30, 50});
  const Block frame(memory(), encode_on(Device::cpu, array, through("tiles(shape=1024) | for | lanes")));
  for (const Region& region :
       {Region{{2, 5}}, Region{{3, 4}, {7, 29}}, Region{{5, 6}, {1, 2}, {3, 9}}, Region{{1, 3}, {7, 29}}})
    expect_region(device(), array, frame, region);
}

TEST_P(Slices, CrossSegments) {
  constexpr std::size_t kSegment = 8 << 20;
  Array array(Type::u64, {kSegment + 5000});
  for (std::size_t i = kSegment - 3000; i < array.size(); ++i) array.set_word(i, i % 17 << 40);
  const Block frame(memory(), encode_on(Device::cpu, array, through("dict | lanes")));
  for (const Interval part : {Interval{kSegment - 2001, kSegment + 1500}, {kSegment + 1, kSegment + 5000}})
    expect_region(device(), array, frame, {part});
}

TEST_P(Slices, CheckThePagesThatTheyTouchAndNoOthers) {
  const Array array = noise(Type::u32, {30'000});
  Bytes damaged = encode_on(Device::cpu, array);
  damaged.back() ^= std::byte{1};
  const Block frame(memory(), damaged);
  expect_region(device(), array, frame, {{5, 20'000}});
  EXPECT_EQ(status_of([&] { expect_region(device(), array, frame, {{29'000, 29'001}}); }), Status::damaged);
}

}  // namespace
}  // namespace bitfold::test

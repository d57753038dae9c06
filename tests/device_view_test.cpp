// Tiles and values of a view, as a user's kernel or loop reads them.
#include "bitfold/engine/point_reader.hpp"
#include "kernels/kernels.hpp"
#include "support/drawer.hpp"

namespace bitfold::test {
namespace {

using DeviceViewOnGpu = OnGpu;

void expect_read(const DrawnFrame& drawn, void (*read)(const View&, const ViewReading&)) {
  const Block frame(Memory::device, drawn.frame);
  const View view(frame.span());
  for (const Way way : {Way::registers, Way::memory, Way::block, Way::thread}) {
    const Array expected = column(Type::u64, drawn.values.size(), [&](std::size_t i) {
      return drawn.is_null[i] || (way == Way::thread && i % 97 != 0) ? 0 : 1 + drawn.values.word(i);
    });
    const Block values(Memory::device, Bytes(expected.bytes.size()));
    read(view, {way, values.as<std::uint64_t>()});
    EXPECT_TRUE(same_bytes(values.read(), expected.bytes)) << "way " << static_cast<int>(way);
  }
}

TEST_F(DeviceViewOnGpu, ReadsAnyFrameInEveryWay) {
  unsigned count = 0;
  for_drawn_frames(drawn_count(Device::cuda, 1200), [&](const DrawnFrame& drawn, Drawer&) {
    if (type_bytes(drawn.values.spec.type) != 4) return;
    expect_read(drawn, read_any_view);
    ++count;
  });
  EXPECT_GT(count, 20U);
}

TEST_F(DeviceViewOnGpu, ReadsWhatItsPresetTakes) {
  Drawer draw(1);
  Array array = draw.array(Type::f64, true);
  expect_read({array, through("alp | for | lanes")}, read_decimal_view);
  array.spec.nullable = true;
  expect_read({array, through("alp | for | lanes"), draw.bitmap(array.size())}, read_decimal_view);
}

TEST_F(DeviceViewOnGpu, RefusesOtherFrames) {
  const auto is_refused = [](Status status, const char* words, Type type, const char* pipeline,
                             Device device) {
    const Bytes frame = encode_on(Device::cpu, smooth(type, {3000}), through(pipeline));
    return fails_with(status, words, [&] { read_decimal_view(View(frame, {device}), {}); });
  };
  EXPECT_TRUE(is_refused(Status::plan_mismatch, "delta | lanes", Type::f64, "delta | lanes", Device::cuda));
  EXPECT_TRUE(is_refused(Status::invalid_argument, "holds i64", Type::i64, "for | lanes", Device::cuda));
  EXPECT_TRUE(
      is_refused(Status::invalid_argument, "lies on a GPU", Type::f64, "alp | for | lanes", Device::cpu));
}

template <class T>
void expect_tiles(const DrawnFrame& drawn) {
  Array seen(drawn.values.spec);
  std::size_t count = 0;
  for (const TileValues<T>& tile : View(drawn.frame).tiles<T>()) {
    for (unsigned place = 0; place < tile.values.size(); ++place) {
      if (!tile.is_valid(place)) continue;
      seen.set_word(tile.index(place), tile.values[place]);
      ++count;
    }
  }
  EXPECT_EQ(count, std::ranges::count(drawn.is_null, false));
  EXPECT_TRUE(same_bytes(seen.bytes, drawn.values.bytes));
}

TEST(HostTiles, HaveEachValidValueOnce) {
  for_drawn_frames(400, [](const DrawnFrame& drawn, Drawer&) {
    with_unsigned_storage<std::uint32_t>(drawn.values.spec.type, [&]<class T>(T) {
      has_wide_words(drawn.values.spec.type) ? expect_tiles<std::uint64_t>(drawn) : expect_tiles<T>(drawn);
    });
  });
}

TEST(HostTiles, AreOfTheFramesTypeAndWithinItsCount) {
  const View view(compress(smooth(Type::f32, {2000}).view()));
  EXPECT_EQ(view.tile<float>(1).values[5], smooth(Type::f32, {2000}).value(1029));
  EXPECT_TRUE(
      fails_with(Status::invalid_argument, "holds f32", [&] { static_cast<void>(view.tile<int>(0)); }));
  EXPECT_TRUE(
      fails_with(Status::invalid_argument, "holds f32", [&] { static_cast<void>(view.tile<double>(0)); }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "tile 2 is outside",
                         [&] { static_cast<void>(view.tile<float>(2)); }));
}

/// A thread's way to a value needs nothing of a GPU, so all types can be tried here.
TEST(ThreadTiles, DecodeEveryType) {
  for_drawn_frames(600, [](const DrawnFrame& drawn, Drawer& draw) {
    const View view(drawn.frame);
    const TileIndex& index = view.index();
    for (int i = 0; i < 5; ++i) {
      const std::uint64_t wanted = draw.below(drawn.values.size());
      const auto [tile, place] = index.locate(wanted);
      const TileSpot spot = index.spot<BuiltinStages>(tile);
      Array value(index.type, {1});
      const auto take = [&](auto point) {
        value.set_word(0, point.word);
        EXPECT_EQ(point.is_null, drawn.is_null[wanted]);
      };
      has_wide_words(index.type) ? take(read_point_in_tile<std::uint64_t, BuiltinStages>(index, spot, place))
                                 : take(read_point_in_tile<std::uint32_t, BuiltinStages>(index, spot, place));
      EXPECT_EQ(value.word(0), drawn.values.word(wanted)) << wanted;
    }
  });
}

}  // namespace
}  // namespace bitfold::test

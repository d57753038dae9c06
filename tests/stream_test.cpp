// Sources and sinks, and regions.
#include "support/streams.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(Streams);

struct OutOfLuck : std::exception {};

struct FailingSource final : Source {
  std::size_t read(std::uint64_t /*offset*/, std::span<std::byte> /*out*/) override { throw OutOfLuck{}; }
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return std::nullopt; }
};

struct FailingSink final : Sink {
  void write(std::span<const std::byte> /*bytes*/) override { throw OutOfLuck{}; }
};

TEST_P(Streams, GiveTheBytesOfOneCall) {
  for (const Shape& shape : std::vector<Shape>{{}, {4, 0}, {5, 20, 70}}) {
    for (const Type type : {Type::i8, Type::bf16, Type::f32, Type::f64}) {
      for (const Options& options : options_for(type)) {
        const Array array = rough(type, shape);
        const Coded expected = expect_round_trip_on(Device::cpu, array, options);
        SCOPED_TRACE(describe(array.spec, options));
        for (const Access access : kAccesses) {
          EXPECT_TRUE(same_bytes(decode_stream(device(), access, expected.frame), expected.decoded.bytes));
          if (access == Access::pipe && options.bound.kind == Bound::Kind::range) continue;
          EXPECT_TRUE(same_bytes(encode_stream(device(), access, array, options), expected.frame));
        }
      }
    }
  }
}

TEST_P(Streams, ReportWhatInspectReports) {
  const Array array = rough(Type::f32, {9, 50, 70});
  MemorySource values(array.bytes, Access::file);
  MemorySink sink;
  std::vector<FrameInfo> reports{compress(values, array.spec, sink, {Bound::absolute(0.1), -99}, {device()})};
  reports.push_back(inspect(sink.bytes));
  for (const Access access : kAccesses) {
    MemorySource frame(sink.bytes, access);
    FrameReader reader(frame);
    EXPECT_TRUE(reader.header().spec == array.spec);
    reports.push_back(reader.inspect());
  }
  for (const FrameInfo& info : reports) {
    EXPECT_TRUE(info.spec == array.spec && info.bound == Bound::absolute(0.1) && info.fill_value == -99);
    EXPECT_EQ(info.frame_bytes, sink.bytes.size());
    EXPECT_EQ(info.header_bytes + info.index_bytes + info.page_bytes, info.frame_bytes);
    EXPECT_EQ(info.segment_count, 1U);
    EXPECT_GE(info.tile_count * 1024, array.size());
    EXPECT_EQ(info.pipelines.at(0).text, reports[0].pipelines.at(0).text);
  }
}

TEST_P(Streams, RefuseARangeBoundOnAPipeAndAShortInput) {
  Array array = smooth(Type::f32, {100});
  EXPECT_TRUE(fails_with(Status::invalid_argument, "twice",
                         [&] { encode_stream(device(), Access::pipe, array, {Bound::range(0.1)}); }));
  array.bytes.pop_back();
  for (const Access access : kAccesses) {
    EXPECT_TRUE(
        fails_with(Status::invalid_argument, "ends before", [&] { encode_stream(device(), access, array); }));
  }
}

TEST_P(Streams, ServeManyCallsFromAFileAndOneFromAPipe) {
  const Array array = smooth(Type::i16, {50, 70});
  const Bytes frame = encode(array);
  for (const Access access : kAccesses) {
    MemorySource source(frame, access);
    FrameReader reader(source, {device()});
    reader.inspect();
    MemorySink sink;
    if (access == Access::pipe) {
      EXPECT_TRUE(fails_with(Status::invalid_argument, "once", [&] { reader.decompress(sink); }));
    } else {
      FrameReader(std::move(reader)).decompress(sink);
      EXPECT_TRUE(same_bytes(sink.bytes, array.bytes));
    }
  }
}

TEST_P(Streams, PassOnTheExceptionsOfSourcesAndSinks) {
  const Array array = smooth(Type::f32, {100});
  const Bytes frame = encode(array);
  FailingSource bad_source;
  FailingSink bad_sink;
  MemorySource values(array.bytes, Access::file);
  MemorySource coded(frame, Access::file);
  MemorySink sink;
  EXPECT_THROW(compress(bad_source, array.spec, sink, {}, {device()}), OutOfLuck);
  EXPECT_THROW(compress(values, array.spec, bad_sink, {}, {device()}), OutOfLuck);
  EXPECT_THROW(FrameReader(coded, {device()}).decompress(bad_sink), OutOfLuck);
}

TEST_P(Streams, GiveTheSinkNothingThatFailedItsCheck) {
  const Array array = smooth(Type::u32, {20000});
  Bytes frame = encode(array);
  frame[frame.size() / 2] ^= std::byte{4};
  MemorySource source(frame, Access::pipe);
  MemorySink sink;
  EXPECT_EQ(status_of([&] { FrameReader(source, {device()}).decompress(sink); }), Status::damaged);
  EXPECT_TRUE(same_bytes(sink.bytes, std::span(array.bytes).first(sink.bytes.size())));
}

Region random_region(const Shape& shape, Random& random) {
  Region region(random.below(4) == 0 ? random.below(shape.size() + 1) : shape.size());
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    const std::uint64_t begin = random.below(shape[axis]);
    const std::uint64_t end = begin + 1 + random.below(shape[axis] - begin);
    region[axis] = random.below(4) == 0 ? Interval{0, shape[axis]} : Interval{begin, end};
  }
  return region;
}

void expect_slice(const Coded& coded, const Region& region) {
  const Array expected = slice(coded.decoded, region);
  SCOPED_TRACE(describe(expected.spec) + " of " + inspect(coded.frame).pipelines.at(0).text);
  EXPECT_TRUE(region_spec(coded.decoded.spec, region) == expected.spec);
  const Block values(Memory::host, expected.bytes.size());
  decompress(coded.frame, region, values.span());
  EXPECT_TRUE(same_bytes(values.span(), expected.bytes));
  for (const Access access : kAccesses)
    EXPECT_TRUE(same_bytes(decode_stream(access, coded.frame, region), expected.bytes));
}

TEST(Regions, AreSlicesOfTheWholeInEveryLayout) {
  Random random(1);
  for (const Layout& layout : all_layouts()) {
    for (const Type type : {Type::u8, Type::f32, Type::f64}) {
      Shape shape = layout.sides;
      for (std::uint64_t& extent : shape) extent = 4 * extent - random.below(extent / 4 + 1);
      Options options = options_for(type).back();
      options.pipeline = layout.text;
      const Coded coded = expect_round_trip_on(Device::cpu, rough(type, shape), options);
      EXPECT_TRUE(contains(inspect(coded.frame).pipelines.at(0).text, layout.text));
      for (int i = 0; i < 6; ++i) expect_slice(coded, random_region(shape, random));
    }
  }
}

TEST(Regions, AreSlicesOfTheWholeHoweverAxesAreFolded) {
  Random random(2);
  const Array array = rough(Type::i64, {4, 5, 6, 7, 8, 9});
  for (unsigned x_axes = 0; x_axes <= 6; ++x_axes) {
    for (unsigned y_axes = 0; x_axes + y_axes <= 6; ++y_axes) {
      for (const char* rest : {"shape=1024)", "shape=4x8x32)", "shape=8x128, transposed=true)"}) {
        const std::string text =
            "tiles(x_axes=" + std::to_string(x_axes) + ", y_axes=" + std::to_string(y_axes) + ", " + rest;
        const Coded coded = expect_round_trip_on(Device::cpu, array, {{}, {}, text});
        for (int i = 0; i < 4; ++i) expect_slice(coded, random_region(array.spec.shape, random));
      }
    }
  }
}

TEST(Regions, MayStartAnywhereOrBeEmpty) {
  const Coded line = expect_round_trip_on(Device::cpu, rough(Type::f32, {20000}), {Bound::absolute(0.01)});
  for (const std::uint64_t begin : {0, 1, 1000, 1023, 1024, 8191, 8192, 19999}) {
    for (const std::uint64_t end : {begin, begin + 1, std::uint64_t{20000}})
      expect_slice(line, {{begin, end}});
  }
  expect_slice(expect_round_trip_on(Device::cpu, noise(Type::u16, {})), {});
  expect_slice(expect_round_trip_on(Device::cpu, noise(Type::u16, {5, 0})), {{1, 3}});
}

TEST(Regions, OutsideTheArrayAreRefused) {
  const Bytes frame = encode_on(Device::cpu, smooth(Type::u8, {5, 7}));
  const auto is_refused = [&](const Region& region, const char* words) {
    return fails_with(Status::invalid_argument, words, [&] { decode_stream(Access::file, frame, region); });
  };
  EXPECT_TRUE(is_refused({{0, 6}}, "axis 0"));
  EXPECT_TRUE(is_refused({{0, 5}, {4, 3}}, "axis 1"));
  EXPECT_TRUE(is_refused({{0, 5}, {0, UINT64_MAX}}, "axis 1"));
  EXPECT_TRUE(is_refused({{0, 1}, {0, 1}, {0, 1}}, "3 axes"));
}

TEST(Regions, ReadOnlyThePagesThatTheyTouch) {
  const std::vector<std::pair<Shape, Region>> cases{{{64, 128, 128}, {{30, 34}, {60, 70}, {60, 70}}},
                                                    {{1024, 1024}, {{0, 200}, {500, 502}}},
                                                    {{300000, 3}, {{150000, 151000}, {1, 2}}},
                                                    {{1000000}, {{999000, 1000000}}}};
  for (const auto& [shape, region] : cases) {
    const Coded coded = expect_round_trip_on(Device::cpu, smooth(Type::f32, shape), {Bound::absolute(0.01)});
    MemorySource source(coded.frame, Access::file);
    MemorySink sink;
    FrameReader(source).decompress(region, sink);
    EXPECT_TRUE(same_bytes(sink.bytes, slice(coded.decoded, region).bytes));
    EXPECT_LT(source.bytes_read(), coded.frame.size() / 8) << describe(coded.decoded.spec);
  }
}

}  // namespace
}  // namespace bitfold::test

// The ways to run bare streams: plans, any memory, sources and sinks, and C.
#include <cmath>

#include "bitfold/bitfold.h"
#include "support/layouts.hpp"
#include "support/streams.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(BareCalls);

constexpr Bound kBound{Bound::Kind::absolute, 0.01};

TEST_P(BareCalls, TakeAnyMemoryAtAnyLegalOffset) {
  const std::vector<Memory> memories = device() == Device::cpu
                                           ? std::vector{Memory::host}
                                           : std::vector{Memory::host, Memory::pinned, Memory::device};
  for (const auto& [array, options] :
       {std::pair(smooth(Type::f32, {8, 16, 64}), bare::Options{"cuszp:3d:outlier", kBound}),
        std::pair(smooth(Type::i16, {9000}), bare::Options{"planes"}),
        std::pair(smooth(Type::u32, {9000}), bare::Options{"bp32:delta"})}) {
    const Bytes stream = encode_bare({Device::cpu}, array, options);
    const Bytes decoded = decode_bare({Device::cpu}, stream, array.spec, options).bytes;
    const std::size_t lead = type_bytes(array.spec.type);
    std::size_t skew = 0;
    for (const Memory array_memory : memories) {
      for (const Memory stream_memory : {memories.front(), memories.back(), memories.back()}) {
        const Block values(array_memory, lead + array.bytes.size());
        const Block coded(stream_memory, ++skew + stream.size());
        values.write(array.bytes, lead);
        bare::compress({values.data() + lead, array.spec}, coded.span().subspan(skew), options, {device()});
        EXPECT_TRUE(same_bytes(coded.read(skew), stream));
        EXPECT_EQ(coded.read(0, skew), Bytes(skew, kDirt));
        values.write(Bytes(array.bytes.size()), lead);
        bare::decompress(coded.span().subspan(skew), array.spec, values.span().subspan(lead), options,
                         {device()});
        EXPECT_TRUE(same_bytes(values.read(lead), decoded));
      }
    }
  }
}

TEST_P(BareCalls, PlansTellTheirLaunchesAndRunAgain) {
  struct Case {
    Type type;
    bare::Options options;
    unsigned to_compress, to_decompress;
  };
  for (const Case& planned :
       std::vector<Case>{{Type::f32, {"planes:32:outlier", kBound, "tiled_lorenzo(tile=4x8)"}, 1, 1},
                         {Type::f32, {"planes:64:plain", kBound, "tiled_lorenzo"}, 1, 1},
                         {Type::f64, {"planes:128:outlier", kBound, "tiled_lorenzo(tile=4x4x8)"}, 1, 1},
                         {Type::f32, {"cuszp:2d:outlier", kBound}, 1, 1},
                         {Type::i16, {"planes:7:plain"}, 1, 1},
                         {Type::f32, {"planes:105:plain", kBound, "tiled_lorenzo(tile=3x5x7)"}, 2, 2},
                         {Type::u32, {"bp32-prefixed:delta"}, 1, 1},
                         {Type::u32, {"bp32:delta"}, 1, 1}}) {
    SCOPED_TRACE(planned.options.format);
    const ArraySpec spec{planned.type, {9, 20, 68}};
    const bare::Plan plan(spec, planned.options, {device()});
    const Block workspace(memory(), plan.workspace_bytes());
    const Block outcome(memory(), sizeof(bare::Outcome));
    const Block coded(memory(), plan.max_stream_bytes());
    const Block values(memory(), spec.byte_count());
    const auto compress = [&](Stream stream) {
      plan.compress(values.data(), coded.span(), outcome.as<bare::Outcome>(), workspace.span(), stream);
    };
    Bytes expected;
    const auto decompress = [&](Stream stream) {
      plan.decompress(coded.span().first(expected.size()), values.data(), outcome.as<bare::Outcome>(),
                      workspace.span(), stream);
    };
    for (const std::uint64_t seed : {1U, 2U}) {
      const Array array = smooth(spec.type, spec.shape, seed, 12.0 * static_cast<double>(seed));
      expected = encode_bare({Device::cpu}, array, planned.options);
      values.write(array.bytes);
      compress(nullptr);
      EXPECT_TRUE(same_bytes(coded.read(0, expected.size()), expected));
      values.write(Bytes(values.size()));
      decompress(nullptr);
      EXPECT_TRUE(
          same_bytes(values.read(), decode_bare({Device::cpu}, expected, spec, planned.options).bytes));
    }
    const unsigned on_gpu = device() == Device::cuda ? 1 : 0;
    EXPECT_EQ(plan.launches().to_compress, on_gpu * planned.to_compress);
    EXPECT_EQ(plan.launches().to_decompress, on_gpu * planned.to_decompress);
    if (device() == Device::cpu) continue;
    EXPECT_EQ(count_launches(compress), planned.to_compress);
    EXPECT_EQ(count_launches(decompress), planned.to_decompress);
  }
}

void expect_streams_alike(Device device, const Array& array, const bare::Options& options, bool takes_pipes) {
  SCOPED_TRACE(options.format + " of " + describe(array.spec, {options.bound, {}, options.pipeline}));
  const bare::Compressed whole = bare::compress(array.view(), options, {Device::cpu});
  const Buffer decoded = bare::decompress(whole.stream, array.spec, options, {Device::cpu});
  for (const Access access : kAccesses) {
    MemorySource values(array.bytes, access);
    MemorySink coded;
    const auto compress = [&] { return bare::compress(values, array.spec, coded, options, {device}); };
    if (access == Access::pipe && !takes_pipes) {
      EXPECT_TRUE(fails_with(Status::invalid_argument, "which a pipe does not allow", compress));
    } else {
      const bare::Report report = compress();
      EXPECT_TRUE(same_bytes(coded.bytes, whole.stream));
      EXPECT_EQ(report.stream_bytes, whole.stream_bytes);
      EXPECT_EQ(report.largest_error, whole.largest_error);
    }
    MemorySource stream(whole.stream, access);
    MemorySink restored;
    bare::decompress(stream, array.spec, restored, options, {device});
    EXPECT_TRUE(same_bytes(restored.bytes, decoded));
  }
}

TEST_P(BareCalls, OnSourcesGiveTheBytesOfThoseInMemory) {
  expect_streams_alike(device(), smooth(Type::f32, {5, 30, 68}), {"cuszp:1d:outlier", kBound}, true);
  expect_streams_alike(device(), smooth(Type::i16, {30, 68}), {"raw", {}, "tiled_lorenzo"}, true);
  for (const char* format : {"planes", "bp32", "bp32-prefixed"}) {
    expect_streams_alike(device(), Array(Type::i32, {0}), {format}, true);
    expect_streams_alike(device(), smooth(Type::i32, {1100}), {format}, true);
  }
}

/// Quick to make, and unlike itself from slab to slab.
Array ramps(Type type, const Shape& shape) {
  Array array(type, shape);
  for (std::size_t i = 0; i < array.size(); i += 1 + i % 7)
    array.set_word(i, (is_float(type) ? type == Type::f32 ? 0x4000'0000 : 0x4000ULL << 48 : 0) |
                          (i % 1009) << (type == Type::f64 ? 42 : 13));
  return array;
}

TEST(BareSlabs, JoinToTheStreamOfTheWholeArray) {
  const Array ids = ramps(Type::i32, {17'000'001});
  expect_streams_alike(Device::cpu, ids, {"bp32:delta"}, true);
  expect_streams_alike(Device::cpu, ids, {"bp32-prefixed:delta"}, false);
  expect_streams_alike(Device::cpu, ids, {"planes:100:outlier", {}, "tiled_lorenzo(tile=63)"}, false);
  expect_streams_alike(Device::cpu, ramps(Type::f64, {70, 301, 404}), {"cuszp:3d:outlier", kBound}, false);
  expect_streams_alike(Device::cpu, ramps(Type::f64, {2, 2101, 4004}), {"cuszp:2d:plain", kBound}, false);
  expect_streams_alike(Device::cpu, ramps(Type::f64, {2101, 4001}),
                       {"raw", kBound, "tiled_lorenzo(tile=3x50)"}, true);
}

TEST(BareSlabs, NameAValueByItsPlaceInTheWholeArray) {
  Array array(Type::f64, {9'000'000});
  array.set(8'999'000, NAN);
  MemorySource values(array.bytes, Access::file);
  MemorySink coded;
  EXPECT_TRUE(fails_with(Status::invalid_argument, "value 8999000 is NaN",
                         [&] { bare::compress(values, array.spec, coded, {"cuszp:1d:plain", kBound}); }));
}

TEST(BareCApi, GivesTheBytesAndErrorsOfTheOther) {
  const Array array = smooth(Type::f32, {30, 68});
  const bitfold_spec spec{BITFOLD_F32, 2, {30, 68}, "", 0};
  bitfold_bare_options options{"cuszp:2d:outlier", BITFOLD_BOUND_RANGE, 1e-3, nullptr};
  std::uint64_t most = 0;
  ASSERT_EQ(bitfold_bare_max_bytes(&spec, &options, &most), BITFOLD_OK);
  Bytes stream(most);
  bitfold_bare_report report{};
  ASSERT_EQ(bitfold_bare_compress(array.bytes.data(), &spec, stream.data(), most, &report, &options, nullptr),
            BITFOLD_OK);
  stream.resize(report.stream_bytes);
  const bare::Options resolved{options.format, Bound::absolute(report.bound)};
  EXPECT_TRUE(same_bytes(stream, encode_bare({Device::cpu}, array, resolved)));

  options = {options.format, BITFOLD_BOUND_ABSOLUTE, report.bound, nullptr};
  Bytes values(array.bytes.size());
  const auto decompress = [&](std::size_t size) {
    return bitfold_bare_decompress(stream.data(), size, &spec, values.data(), values.size(), &options,
                                   nullptr);
  };
  ASSERT_EQ(decompress(stream.size()), BITFOLD_OK);
  EXPECT_TRUE(same_bytes(values, decode_bare({Device::cpu}, stream, array.spec, resolved).bytes));
  EXPECT_EQ(decompress(stream.size() - 1), BITFOLD_DAMAGED);
  options.format = nullptr;
  EXPECT_EQ(decompress(stream.size()), BITFOLD_INVALID_ARGUMENT);
  EXPECT_TRUE(contains(bitfold_last_error(), "the pointer to the format is null"));
}

}  // namespace
}  // namespace bitfold::test

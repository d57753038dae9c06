// Bare streams that are wrong, values that they cannot hold, and options that make no sense.
#include <cmath>

#include "support/layouts.hpp"
#include "support/streams.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(BareFaults);

constexpr Bound kBound{Bound::Kind::absolute, 0.01};

struct Case {
  Array array;
  bare::Options options;
};

std::vector<Case> cases() {
  const Array field = smooth(Type::f32, {5, 30, 68});
  const Array ids = column(Type::u32, 20'011, [](std::size_t i) { return i * i % 4099 >> i / 32 % 14; });
  return {{field, {"cuszp:1d:plain", kBound}},
          {smooth(Type::f64, {5, 30, 68}), {"cuszp:3d:outlier", kBound}},
          {field, {"planes:128:outlier", kBound, "tiled_lorenzo"}},
          {smooth(Type::i16, {9000}), {"planes:13:outlier"}},
          {smooth(Type::i16, {90, 70}), {"planes:999:plain", {}, "tiled_lorenzo(tile=3x5)"}},
          {smooth(Type::i32, {90, 70}), {"raw", {}, "tiled_lorenzo"}},
          {ids, {"bp32"}},
          {ids, {"bp32:delta"}},
          {ids, {"bp32-prefixed:delta"}}};
}

/// The values, or the error's message.
std::string result_of(const std::function<Bytes()>& decode) {
  try {
    const Bytes values = decode();
    return "values " + std::to_string(std::hash<std::string_view>{}(
                           {reinterpret_cast<const char*>(values.data()), values.size()}));
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::damaged) << error.what();
    return error.what();
  }
}

Bytes streamed(Device device, Access access, const Bytes& stream, const Case& coded) {
  MemorySource source(stream, access);
  MemorySink sink;
  bare::decompress(source, coded.array.spec, sink, coded.options, {device});
  return sink.bytes;
}

TEST_P(BareFaults, AStreamOfAnyOtherLengthIsRefused) {
  for (const Case& coded : cases()) {
    const Bytes stream = encode_bare({Device::cpu}, coded.array, coded.options);
    for (const std::size_t size :
         {std::size_t{0}, std::size_t{3}, std::size_t{8}, stream.size() / 2, stream.size() - 4,
          stream.size() - 1, stream.size() + 1, stream.size() + 4, 50 * stream.size()}) {
      SCOPED_TRACE(coded.options.format + " at " + std::to_string(size));
      Bytes wrong = stream;
      wrong.resize(size);
      EXPECT_TRUE(fails_with(Status::damaged, "the stream",
                             [&] { decode_bare({device()}, wrong, coded.array.spec, coded.options); }));
      for (const Access access : kAccesses)
        EXPECT_TRUE(
            fails_with(Status::damaged, "the stream", [&] { streamed(device(), access, wrong, coded); }));
    }
    Bytes longer = stream;
    longer.resize(stream.size() + 4);
    EXPECT_TRUE(fails_with(
        Status::damaged,
        "it has " + std::to_string(longer.size()) + " bytes, and needs " + std::to_string(stream.size()),
        [&] { decode_bare({device()}, longer, coded.array.spec, coded.options); }));
  }
}

TEST_P(BareFaults, AForgeryGivesTheSameValuesOrErrorEverywhereAndStaysInItsBuffer) {
  Random random(1);
  for (const Case& coded : cases()) {
    const Bytes stream = encode_bare({Device::cpu}, coded.array, coded.options);
    const FencedPages pages(device(), stream.size());
    const bare::Plan plan(coded.array.spec, coded.options, {device()});
    const Block workspace(memory(), plan.workspace_bytes());
    const Block outcome(memory(), sizeof(bare::Outcome));
    const Block values(memory(), coded.array.bytes.size());
    unsigned refused = 0;
    for (int i = 0; i < (is_emulated() ? 25 : 200); ++i) {
      Bytes forged = stream;
      for (std::uint64_t k = random.below(3); k < 3; ++k)
        forged[4 + random.below(i % 2 == 0 ? 10 : forged.size() - 4)] =
            static_cast<std::byte>(random.below(i % 3 == 0 ? 256 : 34));
      const std::string expected = result_of(
          [&] { return decode_bare({Device::cpu}, forged, coded.array.spec, coded.options).bytes; });
      refused += expected.starts_with("values") ? 0 : 1;
      const Block copy(memory(), forged);
      const auto fenced = i % 2 == 0 ? pages.first(forged.size()) : pages.last(forged.size());
      std::ranges::copy(forged, fenced.begin());
      EXPECT_EQ(expected, result_of([&] {
                  plan.decompress(pages.is_usable() ? fenced : copy.span(), values.data(),
                                  outcome.as<bare::Outcome>(), workspace.span());
                  bare::Outcome reported;
                  std::ranges::copy(outcome.read(), reinterpret_cast<std::byte*>(&reported));
                  plan.check(reported);
                  return values.read();
                }))
          << coded.options.format << " " << i;
      EXPECT_EQ(expected.starts_with("values"), result_of([&] {
                                                  return streamed(Device::cpu, kAccesses[i % 2], forged,
                                                                  coded);
                                                }).starts_with("values"));
    }
    EXPECT_EQ(refused > 0, coded.options.format != "raw");
  }
}

TEST_P(BareFaults, AHeadThatIsNotLegalIsNamed) {
  struct Forgery {
    Array array;
    bare::Options options;
    std::size_t at;
    unsigned byte;
    const char* words;
  };
  const Array ids = column(Type::u32, 200, [](std::size_t) { return 1; });
  for (const auto& [array, options, at, byte, words] : std::vector<Forgery>{
           {smooth(Type::i32, {200}), {"planes:32:plain"}, 3, 33, "block 3 has rate 33, and 32 is the most"},
           {smooth(Type::i32, {200}), {"planes:32:plain"}, 3, 130, "block 3 has rate 130"},
           {smooth(Type::i16, {200}),
            {"planes:32:outlier"},
            4,
            17,
            "block 2 has rate 17, and 16 is the most"},
           {smooth(Type::i16, {200}), {"planes:32:outlier"}, 5, 5, "block 2 has the selector 5"},
           {smooth(Type::i32, {200}), {"planes:32:outlier"}, 1, 2, "block 0 has the selector 2"},
           {smooth(Type::f32, {200}), {"cuszp:1d:outlier", kBound}, 6, 70, "block 6 has rate 70"},
           {ids, {"bp32"}, 26, 40, "block 5 has width 40"},
           {ids, {"bp32"}, 24, 1, "block 7 lies past the last value"},
           {ids, {"bp32-prefixed"}, 7, 200, "block 0 has width 200"},
           {ids, {"bp32-prefixed"}, 8, 1, "block 7 lies past the last value"},
           {ids, {"bp32"}, 0, 199, "a count of 199, and the array has 200 values"}}) {
    Bytes stream = encode_bare({Device::cpu}, array, options);
    stream.at(at) = static_cast<std::byte>(byte);
    EXPECT_TRUE(fails_with(Status::damaged, words, [&, &spec = array.spec, &options = options] {
      decode_bare({device()}, stream, spec, options);
    }));
  }
}

TEST_P(BareFaults, ACuszpStreamSavedAtItsReportedSizeIsExplained) {
  const Case coded{smooth(Type::f32, {4, 4, 20}), {"cuszp:3d:plain", kBound}};
  Bytes stream = encode_bare({device()}, coded.array, coded.options);
  stream.resize(stream.size() - 3);
  const char* words = "lacks its last 3 bytes: cuSZp leaves the padding";
  EXPECT_TRUE(fails_with(Status::damaged, words,
                         [&] { decode_bare({device()}, stream, coded.array.spec, coded.options); }));
  for (const Access access : kAccesses)
    EXPECT_TRUE(fails_with(Status::damaged, words, [&] { streamed(device(), access, stream, coded); }));
}

TEST_P(BareFaults, TheFirstValueWithNoCodeIsNamed) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const auto& [value, words] :
         {std::pair(double{NAN}, "value 7001 is NaN"), std::pair(-HUGE_VAL, "value 7001 is infinite"),
          std::pair(1e20, "value 7001 is 1e+20, too large")}) {
      Array array = smooth(type, {5, 30, 68});
      array.set(7001, value);
      array.set(7003, NAN);
      array.set(10'000, HUGE_VAL);
      for (const bare::Options& options : {bare::Options{"cuszp:1d:fixed", kBound},
                                           {"cuszp:3d:outlier", kBound},
                                           {"planes:50:plain", kBound, "tiled_lorenzo(tile=5x10)"}})
        EXPECT_TRUE(
            fails_with(Status::invalid_argument, words, [&] { encode_bare({device()}, array, options); }));
    }
  }
}

TEST_P(BareFaults, CodesAsLargeAsALayoutHoldsReturn) {
  for (const auto& [format, most] :
       {std::pair("cuszp:1d:plain", 0x1p31 - 2), std::pair("cuszp:1d:outlier", 0x1p30 - 2)}) {
    const bare::Options options{format, Bound::absolute(0.5)};
    Array array = array_of(Type::f64, {most, -most, most, 0, -most});
    EXPECT_EQ(decode_bare({device()}, encode_bare({device()}, array, options), array.spec, options).bytes,
              array.bytes);
    array.set(3, most + 2);
    EXPECT_TRUE(
        fails_with(Status::invalid_argument, "value 3 is", [&] { encode_bare({device()}, array, options); }));
  }
}

TEST_P(BareFaults, ABufferThatIsTooSmallIsNotOverrunAndLearnsTheSize) {
  for (const Case& coded : cases()) {
    const std::size_t size = encode_bare({Device::cpu}, coded.array, coded.options).size();
    const Block values(memory(), coded.array.bytes);
    for (const std::size_t capacity : {std::size_t{0}, std::size_t{2}, size / 2, size - 1}) {
      const Block stream(memory(), size);
      EXPECT_TRUE(fails_with(Status::buffer_too_small, std::to_string(size) + " bytes", [&] {
        bare::compress({values.data(), coded.array.spec}, stream.span().first(capacity), coded.options,
                       {device()});
      }));
      EXPECT_EQ(stream.read(capacity), Bytes(size - capacity, kDirt));
    }
  }
}

TEST(BareOptions, ThatMakeNoSenseAreExplained) {
  struct Mistake {
    ArraySpec spec;
    bare::Options options;
    const char* words;
  };
  const ArraySpec floats{Type::f32, {8, 8, 8}};
  const ArraySpec integers{Type::i32, {512}};
  for (const Mistake& mistake : std::vector<Mistake>{
           {floats, {""}, "the format must be cuszp:DIM:MODE, planes"},
           {floats, {"cuszp:4d:plain", kBound}, "DIM is 1d, 2d or 3d"},
           {floats, {"cuszp:3d", kBound}, "MODE is fixed, plain or outlier"},
           {floats, {"cuszp:3d:plain:", kBound}, "the format must be"},
           {integers, {"planes:0:plain"}, "BLOCK is 1 to 1024"},
           {integers, {"planes:1025"}, "BLOCK is 1 to 1024"},
           {integers, {"bp32:gamma"}, "bp32[:delta]"},
           {floats, {"cuszp:3d:plain"}, "needs an error bound"},
           {floats, {"cuszp:3d:plain", Bound::pointwise(0.1)}, "cannot hold a pointwise bound"},
           {floats, {"cuszp:3d:plain", Bound::absolute(1e-60)}, "too small or too large"},
           {floats,
            {"cuszp:3d:plain", kBound, "tiled_lorenzo"},
            "only the formats planes and raw take a pipeline"},
           {{Type::f32, {8, 8, 6}},
            {"cuszp:2d:plain", kBound},
            "mix up rows unless the last extent is a multiple of 4"},
           {{Type::f32, {64}}, {"cuszp:3d:plain", kBound}, "two axes or more"},
           {integers, {"cuszp:1d:plain"}, "takes f32 or f64, and the array is i32"},
           {floats, {"bp32"}, "takes u32 or i32"},
           {{Type::u32, {1ULL << 32}}, {"bp32"}, "at most 4294967295 values"},
           {{Type::i32, {1ULL << 30, 1, 1}},
            {"planes", {}, "tiled_lorenzo(tile=8x8)"},
            "counting any padding"},
           {{Type::i32, {5}, "", true}, {"planes"}, "cannot hold nulls"},
           {integers, {"planes", kBound}, "needs floats"},
           {integers, {"planes", {}, "quantize(abs=1)"}, "column 1: quantize needs floats"},
           {integers, {"planes", {}, "lorenzo"}, "column 1: unknown stage for a bare stream 'lorenzo'"},
           {integers, {"planes", {}, "planes | tiled_lorenzo"}, "column 10: the stages come once each"},
           {integers,
            {"planes:32", {}, "planes(block=64)"},
            "column 14: 'block' is not as the format has it"},
           {integers,
            {"planes", {}, "tiled_lorenzo(tile=256)"},
            "column 20: this tile has up to three sides of 1 to 255"},
           {integers, {"planes", {}, "tiled_lorenzo(tile=11x10x10)"}, "at most 1024 values"},
           {integers, {"planes", {}, "tiled_lorenzo(shape=10x50)"}, "column 21: the shape must have"}}) {
    EXPECT_TRUE(fails_with(Status::invalid_argument, mistake.words,
                           [&] { bare::max_stream_bytes(mistake.spec, mistake.options); }));
  }
  EXPECT_TRUE(fails_with(Status::invalid_argument, "give the absolute bound", [&] {
    bare::decompress(Bytes(2000), floats, {"cuszp:1d:plain", Bound::range(0.1)});
  }));
}

TEST(BareOptions, ATinyStreamThatClaimsAHugeArrayIsRefusedAtOnce) {
  const Bytes stream(8, std::byte{0xFF});
  const ArraySpec spec{Type::u32, {0xFFFF'FFFF}};
  for (const char* format : {"bp32", "bp32-prefixed"}) {
    EXPECT_TRUE(
        fails_with(Status::damaged, "needs at least", [&] { bare::decompress(stream, spec, {format}); }));
  }
}

}  // namespace
}  // namespace bitfold::test

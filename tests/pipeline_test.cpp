// Pipeline text, both ways.
#include "bitfold/stages/lorenzo.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

Bytes encode(const Array& array, const Options& options) { return encode_on(Device::cpu, array, options); }
std::string text_of(const Bytes& frame) { return inspect(frame).pipelines.at(0).text; }

TEST(PipelineText, ErrorsPointAtTheirColumn) {
  struct Case {
    const char* before;  ///< The text up to the fault,
    const char* rest;    ///< and from it on.
    const char* words;
  };
  const Array array = smooth(Type::f32, {40, 50});
  for (const auto& [before, rest, words] :
       std::vector<Case>{{"", "lorenz | groups", "unknown stage 'lorenz'; known are"},
                         {"lorenzo | ", "", "expected a stage"},
                         {"lorenzo ", "groups", "expected '|'"},
                         {"lorenzo |", "| groups", "expected a stage"},
                         {"lorenzo(", "axis=all) | groups", "unknown parameter 'axis'"},
                         {"lorenzo(axes=", "some) | groups", "unknown value 'some'"},
                         {"alp(digits=", "18) | lanes", "digits is 0 to 17, and not '18'"},
                         {"alp_rd(cut=", "-1) | lanes", "cut is 1 to 16"},
                         {"alp_rd(cut=", "1.5) | lanes", "not a valid number"},
                         {"lorenzo(axes", ") | groups", "expected '='"},
                         {"lorenzo(axes=all ", "| groups", "expected ')'"},
                         {"lorenzo(axes=all, ", "axes=all) | groups", "twice"},
                         {"quantize(abs=", "1e) | groups", "not a valid number"},
                         {"quantize(abs=", "1e999) | groups", "not a valid number"},
                         {"quantize(abs=1, ", "range=1) | groups", "two error bounds"},
                         {"quantize(", "pointwise=1) | groups", "unknown parameter"},
                         {"", "quantize | groups", "needs an absolute or range bound"},
                         {"", "log_quantize | groups", "needs a pointwise bound"},
                         {"lorenzo | ", "quantize(abs=1) | groups", "must come first"},
                         {"quantize(abs=1) | ", "lorenzo", "packer"},
                         {"groups | ", "lorenzo | groups", "cannot follow a packer"},
                         {"lorenzo | ", "tiles | groups", "must come first"},
                         {"tiles(shape=", "64x16)", "at least 32"},
                         {"tiles(shape=", "16x32)", "1024 values"},
                         {"tiles(shape=4x", "yx32)", "not a valid number"},
                         {"", "tiles(x_axes=3)", "more axes"},
                         {"raw | ", "groups", "cannot follow a packer"},
                         {"for | ", "dict | lanes", "before all stages"},
                         {"dict(values = ", "dict | lanes) | lanes", "must come once"},
                         {"dict(values = ", "quantize(abs=1) | lanes) | lanes", "lossless"},
                         {"dict(values = ", "for) | lanes", "followed by a packer"},
                         {"dict(entries=", "0) | lanes", "1 to 4194304 entries"},
                         {"dict(entries=4097, values = ", "delta | lanes) | lanes", "large dictionary"},
                         {"dict(", "value=1) | lanes", "known are entries, values"},
                         {"dict | ", "alp | lanes", "must come first"},
                         {"", "runs", "followed by a packer"},
                         {"runs(ends = ", "delta) | lanes", "followed by a packer"},
                         {"runs(ends = lanes, ", "ends = lanes) | lanes", "twice"},
                         {"runs | runs | ", "runs | lanes", "too deep"},
                         {"runs(ends = runs(ends = ", "runs | lanes) | lanes) | lanes", "too deep"},
                         {"runs(ends = runs(ends = runs(ends = runs(", "ends = lanes))))", "too deep"},
                         {"tiles(shape=32x32) | ", "runs | lanes", "shape 1024"},
                         {"", "validity | lanes", "nullable"},
                         {"groups ", "\xFF\n", "expected"}}) {
    const Options options{{}, {}, std::string(before) + rest};
    const std::string column = "column " + std::to_string(std::string(before).size() + 1) + ": ";
    for (const std::string& part : {column, std::string(words)}) {
      EXPECT_TRUE(fails_with(Status::invalid_argument, part, [&] { encode(array, options); }))
          << options.pipeline;
    }
  }
}

TEST(PipelineText, MustFitTheTypeAndTheLimits) {
  const Array array = smooth(Type::i32, {2000});
  const auto is_refused = [&](const std::string& text, const char* words) {
    return fails_with(Status::invalid_argument, words, [&] { encode(array, {{}, {}, text}); });
  };
  EXPECT_TRUE(is_refused("quantize | groups", "needs floats"));
  EXPECT_TRUE(is_refused("quantize(abs=1) | groups", "needs floats"));
  EXPECT_TRUE(is_refused(std::string(100000, ' '), "too long"));
  std::string longest = "groups";
  for (int i = 1; i < 15; ++i) longest.insert(0, "lorenzo | ");
  expect_round_trip_on(Device::cpu, array, {{}, {}, longest});
  EXPECT_TRUE(is_refused("lorenzo | " + longest, "at most 15 stages"));
}

TEST(PipelineText, MayCarryTheBound) {
  const Array array = smooth(Type::f32, {40, 50});
  const std::vector<std::pair<const char*, Options>> cases{
      {" quantize ( abs = 1e-2 )|groups\n", {Bound::absolute(1e-2), {}, "quantize | groups"}},
      {"quantize(range=.001) | groups()", {Bound::range(1e-3), {}, "quantize | groups"}},
      {"log_quantize(pointwise=0.25) | groups", {Bound::pointwise(0.25), {}, "log_quantize | groups"}}};
  for (const auto& [text, options] : cases)
    EXPECT_TRUE(same_bytes(encode(array, {{}, {}, text}), encode(array, options))) << text;
}

TEST(PipelineText, FromInspectGivesTheSameBytesAgain) {
  for (const Shape& shape :
       std::vector<Shape>{{}, {0, 4}, {5000}, {3000, 2}, {70, 90}, {9, 20, 70}, {2, 3, 4, 5, 40}}) {
    for (const Type type : {Type::u8, Type::i64, Type::f16, Type::f32, Type::f64}) {
      for (const Options& options : options_for(type)) {
        for (const Array& array : {smooth(type, shape), noise(type, shape)}) {
          const Bytes frame = encode(array, options);
          // A lossless pipeline, which the chooser may take under any bound, has no place for that bound.
          const std::string text = text_of(frame);
          const Bound bound = contains(text, "quantize") ? Bound{} : inspect(frame).bound;
          if (bound.kind != Bound::Kind::lossless && bound.value == 0) continue;
          EXPECT_TRUE(same_bytes(encode(array, {bound, {}, text}), frame))
              << describe(array.spec, options) << ": " << text;
        }
      }
    }
  }
}

TEST(PipelineText, FixesWhatItNamesAndLeavesTheRestToTheChooser) {
  const Array array = smooth(Type::f32, {8, 40, 70});
  const Bound bound = Bound::absolute(0.01);
  EXPECT_TRUE(contains(text_of(encode(array, {bound, {}, "tiles(shape=8x128)"})),
                       "tiles(shape=8x128, x_axes=1, y_axes=2) | quantize(abs=0.01) | "));
  EXPECT_TRUE(contains(text_of(encode(array, {bound, {}, "quantize | lorenzo(axes=outer) | groups"})),
                       "lorenzo(axes=outer) | groups"));
  const Coded raw = expect_round_trip_on(Device::cpu, array, {{}, {}, "raw"});
  EXPECT_TRUE(contains(text_of(raw.frame), "| raw"));
  EXPECT_GT(raw.frame.size(), array.bytes.size());
}

TEST(PipelineBuilders, WriteText) {
  const PipelineBuilder start;
  EXPECT_EQ(
      start.tiles({8, 128}, {{"x_axes", 1}, {"transposed", true}})
          .quantize(Bound::range(1e-3))
          .then<Lorenzo>({{"axes", "outer"}})
          .then("groups")
          .text(),
      "tiles(shape=8x128, x_axes=1, transposed=true) | quantize(range=0.001) | lorenzo(axes=outer) | groups");
  EXPECT_EQ(start.quantize(Bound::pointwise(0.1 + 0.2)).text(),
            "log_quantize(pointwise=0.30000000000000004)");
  EXPECT_EQ(start.quantize({}).dict().runs().text(), "dict | runs");
  const PipelineBuilder tree = start.dict(start.then("for").then("lanes"), 64)
                                   .runs(start.then("delta").then("lanes"))
                                   .then("cast", {{"to", Type::u8}})
                                   .then("raw");
  const Array array = column(Type::i32, 5000, [](std::size_t i) { return i / 100 * 999; });
  EXPECT_TRUE(
      contains(text_of(encode(array, {.pipeline = tree})),
               "dict(entries=64, values = for | lanes) | runs(ends = delta | lanes) | cast(to=u8) | raw"));
}

TEST(PipelineBuilders, HaveTheirMistakesPointedAt) {
  const Array array = smooth(Type::i32, {2000});
  const PipelineBuilder start = PipelineBuilder().then("delta");
  for (const auto& [pipeline, words] : std::vector<std::pair<PipelineBuilder, const char*>>{
           {start.then("lane"), "column 9: unknown stage 'lane'"},
           {start.then("groups", {{"word", "signed"}}),
            "column 16: unknown parameter 'word'; known are words"},
           {start.then("cast", {{"to", Type::f32}}).then("raw"),
            "column 17: unknown value 'f32'; known are u8"},
           {start.then("alp").then("lanes"), "column 9: alp needs floats, and the array is i32"}}) {
    const Options options{.pipeline = pipeline};
    EXPECT_TRUE(fails_with(Status::invalid_argument, words, [&] { plan_for(Device::cpu, array, options); }));
  }
}

}  // namespace
}  // namespace bitfold::test

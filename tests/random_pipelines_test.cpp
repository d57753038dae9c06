// Seeded pipelines, drawn from the registry, on every executor: the kernels that a GPU picks by itself, its
// general ones, and the CPU.
#include <set>

#include "support/drawer.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(RandomPipelines);

/// An array, and any validity, in a back end's own memory.
struct Placed {
  Placed(Device device, const Array& array, const Bytes& bitmap)
      : values(memory_of(device), array.bytes),
        bits(memory_of(device), bitmap),
        view{values.data(), array.spec, {array.spec.nullable ? bits.data() : nullptr}} {}
  Block values, bits;
  ArrayView view;
};

Bytes decoded(const Bytes& frame, const Execution& execution) {
  const Block values(memory_of(execution.device), inspect(frame).spec.decoded_bytes());
  decompress(Block(memory_of(execution.device), frame).span(), values.span(), execution);
  return values.read();
}

/// Returns the frame.
Bytes expect_agreement(Device device, const Array& array, const Options& options, const Bytes& bitmap = {}) {
  SCOPED_TRACE(describe(array.spec, options));
  const Placed on_host(Device::cpu, array, bitmap);
  const Bytes frame = bytes_of(compress(on_host.view, options, {Device::cpu}));
  Array restored = array;
  const Bytes values = decoded(frame, {Device::cpu});
  for (std::size_t i = 0; i < array.bytes.size(); ++i) {
    const std::size_t index = i / type_bytes(array.spec.type);
    if (!array.spec.nullable || (std::to_integer<unsigned>(bitmap[index / 8]) >> index % 8 & 1) != 0)
      restored.bytes[i] = values[i];
  }
  EXPECT_TRUE(keeps_bound(array, restored, options));

  const Placed placed(device, array, bitmap);
  const Plan plan = Plan::for_frame(Block(memory_of(device), frame).span(), {device});
  EXPECT_EQ(plan.measure(placed.view.data, placed.view.validity), frame.size());
  EXPECT_LE(frame.size(), plan.max_frame_bytes());
  if (device == Device::cpu) {
    const std::string text = inspect(frame).pipelines.at(0).text;
    EXPECT_TRUE(same_bytes(bytes_of(compress(on_host.view, {options.bound, {}, text}, {device})), frame))
        << text;
    return frame;
  }
  for (const bool forgo_presets : {false, true}) {
    const Execution execution{.device = device, .forgo_presets = forgo_presets};
    EXPECT_TRUE(same_bytes(bytes_of(compress(placed.view, options, execution)), frame))
        << "forgoing presets: " << forgo_presets;
    EXPECT_TRUE(same_bytes(decoded(frame, execution), values)) << "forgoing presets: " << forgo_presets;
  }
  return frame;
}

TEST_P(RandomPipelines, GiveTheSameBytesOnEveryExecutor) {
  const unsigned count = (is_full_run() ? 10 : 1) * (device() == Device::cuda && is_emulated() ? 300 : 2000);
  unsigned refused = 0;
  unsigned shrunk = 0;
  std::set<std::string_view> names;
  for (unsigned seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Drawer draw(seed);
    const Type type = draw.one_in(3) ? draw.any_of(kFloatTypes) : draw.any_of(kAllTypes);
    const bool is_column = draw.one_in(2);
    Array array = draw.array(type, is_column);
    array.spec.nullable = is_column && draw.one_in(5);
    const Options options = draw.options(array.spec);
    if (fails_with(Status::invalid_argument, "pipeline, column ",
                   [&] { plan_for(Device::cpu, array, options); })) {
      ++refused;
      continue;
    }
    const Bytes frame = expect_agreement(device(), array, options, draw.bitmap(array.size()));
    shrunk += frame.size() < array.bytes.size() ? 1 : 0;
    for (const StageInfo& stage : builtin_stages()) {
      if (contains(options.pipeline, std::string(stage.name))) names.insert(stage.name);
    }
  }
  EXPECT_LT(refused, count / 5);
  EXPECT_GT(shrunk, count / 3);
  EXPECT_EQ(names.size(), builtin_stages().size());
}

TEST_P(RandomPipelines, ThatHavePresetsDoToo) {
  const std::vector<Type> words{Type::u8, Type::i8, Type::u16, Type::i16, Type::i32, Type::u64};
  const std::vector<Type> wide{Type::u32, Type::i64, Type::f32};
  const std::vector<Type> floats{kFloatTypes.begin(), kFloatTypes.end()};
  const std::vector<Type> decimals{Type::f32, Type::f64};
  struct Case {
    std::vector<Type> types;
    Options options;
    bool is_column = true;
  };
  Drawer draw(1);
  for (const auto& [types, options, is_column] : std::vector<Case>{
           {floats, {Bound::absolute(0.01), {}, "quantize | lorenzo | groups(words=signed)"}, false},
           {decimals, {Bound::pointwise(0.01), {}, "log_quantize | lorenzo | groups(words=signed)"}, false},
           {decimals, {Bound::absolute(0.01), {}, "quantize | tiled_lorenzo | planes"}, false},
           {decimals,
            {Bound::absolute(0.01), {}, "quantize | tiled_lorenzo(tile=2x4x16) | planes(block=128)"},
            false},
           {decimals, {Bound::absolute(0.01), {}, "quantize | tiled_lorenzo | planes(block=64)"}},
           {wide, through("lorenzo | groups(words=signed)"), false},
           {words, through("for | lanes")},
           {decimals, through("alp | for | lanes")},
           {decimals, through("alp | factor | for | groups")},
           {wide, through("runs | delta | for | patches | lanes")},
           {wide, through("dict(values = for | lanes) | lanes")}}) {
    for (const Type type : types) {
      for (int i = 0; i < (is_full_run() ? 20 : 2); ++i)
        expect_agreement(device(), draw.array(type, is_column), options);
    }
  }
}

/// The limits are those of compute capabilities 8.6 and 8.0.
TEST(SmallerGpus, GiveTheSameBytes) {
  for (const int kib : {99, 163}) {
    const auto limit = limit_shared_memory(kib << 10);
    if (!limit) GTEST_SKIP() << "needs the emulator";
    for (const Type type : {Type::f32, Type::f64}) {
      const Array field = with_mask(smooth(type, {100, 256}), NAN);
      for (const Level level : {Level::fast, Level::dense})
        expect_agreement(Device::cuda, field, {.bound = Bound::absolute(0.01), .level = level});

      Array column(type, {25000});
      for (std::size_t i = 0; i < column.size(); ++i) column.set(i, static_cast<double>(i * 7 % 4096) / 100);
      expect_agreement(Device::cuda, column, through("dict(values = for | lanes) | lanes"));
      column.spec.nullable = true;
      expect_agreement(Device::cuda, column, {}, Drawer(1).bitmap(column.size()));
    }
  }
}

}  // namespace
}  // namespace bitfold::test

// The properties that every registered stage must have. Each is tried in the shortest pipeline that can hold
// it, and under its own name, so that a failure points at the stage.
#include <algorithm>
#include <cmath>

#include "support/stages.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

const StageInfo& plain_packer() {
  for (const StageInfo& stage : builtin_stages()) {
    if (stage.takes == Flow::words && stage.gives == Flow::nothing) return stage;
  }
  throw std::logic_error("no stage packs words");
}

/// The stage's text with each combination of its parameters' values; of many, just two.
std::vector<std::string> spellings(const StageInfo& stage) {
  std::vector<std::string> texts{std::string(stage.name) + "("};
  for (const Parameter& parameter : stage.parameters) {
    std::vector<std::string> longer;
    for (const std::string& text : texts) {
      for (const unsigned i :
           {parameter.count() > 2 ? 2U : 0U, parameter.is_sides ? 0 : parameter.count() - 1}) {
        longer.push_back(text + (text.back() == '(' ? "" : ", ") + std::string(parameter.name) + "=" +
                         some_value(parameter, i));
      }
    }
    texts = longer;
  }
  for (std::string& text : texts) text += ')';
  return texts;
}

/// Up to two tiles along each axis, the last of them cut anywhere.
Shape ragged_shape(const Layout& layout, Random& random) {
  Shape shape;
  for (const std::uint64_t side : layout.sides) {
    const std::uint64_t whole_tiles = side >= 32 ? 1 : random.below(2);
    shape.push_back(whole_tiles * side + 1 + random.below(side));
  }
  return shape;
}

struct StageCase {
  const StageInfo* stage;
  Device device;
};

void PrintTo(const StageCase& stage_case, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << stage_case.stage->name << "_" << ::testing::PrintToString(stage_case.device);
}

std::vector<StageCase> stage_cases() {
  std::vector<StageCase> cases;
  for (const StageInfo& stage : builtin_stages()) {
    for (const Device device : {Device::cpu, Device::cuda}) cases.push_back({&stage, device});
  }
  return cases;
}

class EveryStage : public ::testing::TestWithParam<StageCase> {
 protected:
  void SetUp() override { require_device(device()); }

  static const StageInfo& stage() { return *GetParam().stage; }
  static Device device() { return GetParam().device; }

  static std::vector<Type> legal_types(const StageInfo& first = stage()) {
    std::vector<Type> types;
    std::ranges::copy_if(kAllTypes, std::back_inserter(types), [&](Type type) {
      return first.accepts(type) && (first.takes != Flow::floats || is_float(type));
    });
    return types;
  }

  static Options options_with(const std::string& spelling, const std::string& before = "") {
    // Alone, `raw` would stand for no stage at all.
    const std::string packer = stage().gives == Flow::nothing ? "" : " | " + std::string(plain_packer().name);
    const std::string lead = stage().id == Raw::kId ? "for | " : "";
    const Bound bound{stage().bound, stage().bound == Bound::Kind::lossless ? 0 : 0.1};
    return {bound, {}, before + (before.empty() ? "" : " | ") + lead + spelling + packer};
  }

  static std::string usual_tiles() {
    return stage().needs_line ? "tiles(shape=1024)" : "tiles(shape=4x8x32)";
  }

  /// Values that the stage can shrink, or its tiles would be stored raw: small words with no sign whatever
  /// their type, and for a lossless stage on floats, whole numbers.
  static Array sample(Type type, const Shape& shape, std::uint64_t seed, bool is_rough) {
    constexpr std::array kIntegers{Type::u8, Type::u16, Type::u32, Type::u64};
    const Type made_as = stage().takes == Flow::words ? kIntegers[element_bytes_log2(type)] : type;
    Array array = is_rough ? rough(made_as, shape, seed) : smooth(made_as, shape, seed);
    for (std::size_t i = 0; i < array.size() && !is_rough && stage().bound == Bound::Kind::lossless; ++i) {
      if (is_float(made_as)) {
        array.set(i, std::floor(static_cast<double>(array.value(i)) / 8));
      } else {
        array.set_word(i, array.word(i) % 32);
      }
    }
    array.spec.type = type;
    return array;
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryStage, ::testing::ValuesIn(stage_cases()),
                         ::testing::PrintToStringParamName());

TEST_P(EveryStage, CodesEveryLegalType) {
  for (const Type type : legal_types()) {
    const Array plain = sample(type, {5, 16, 67}, 1, false);
    const Options tuned = options_with(std::string(stage().name), usual_tiles());
    Array sparse(plain.spec);
    for (std::size_t i = 0; i < sparse.size(); i += 67) sparse.set_word(i, 1);
    const Array& shrinks = stage().id == Sequence::kId || stage().id == Constant::kId ? sparse : plain;
    const std::size_t frame_bytes = expect_round_trip_on(device(), shrinks, tuned).frame.size();
    if (stage().id != Raw::kId || type_bytes(type) > 1) {
      EXPECT_LT(frame_bytes, plain.bytes.size()) << describe(plain.spec, tuned);
    }
    for (const std::string& spelling : spellings(stage())) {
      const Options options = options_with(spelling, usual_tiles());
      expect_round_trip_on(device(), plain, options);
      expect_round_trip_on(device(), sample(type, {5, 16, 67}, 2, true), options);
    }
  }
}

TEST_P(EveryStage, CodesEveryTileShapeWithRaggedEdges) {
  const std::vector<std::string> texts = spellings(stage());
  const bool takes_all = is_full_run() || device() == Device::cpu;
  Random random(stage().id);
  for (const Layout& layout : all_layouts()) {
    if (stage().needs_line && !contains(layout.text, "shape=1024")) continue;
    for (const Type type : legal_types()) {
      for (const std::string& spelling : texts) {
        // Words of each size always; of the narrow types a share, which differs from shape to shape.
        if (!takes_all && type != Type::f32 && type != Type::f64 && random.below(8) != 0) continue;
        const Shape shape = ragged_shape(layout, random);
        const std::uint64_t seed = random.bits();
        const Array array = sample(type, shape, seed, seed % 2 == 0);
        const Coded coded = expect_round_trip_on(device(), array, options_with(spelling, layout.text));
        EXPECT_TRUE(contains(inspect(coded.frame).pipelines.at(0).text, layout.text));
      }
    }
  }
}

TEST_P(EveryStage, KeepsRandomBits) {
  for (const Type type : legal_types()) {
    expect_round_trip_on(device(), noise(type, {33, 65}), options_with(spellings(stage()).front()));
  }
}

TEST_P(EveryStage, JoinsEveryStageThatFitsBeforeOrAfterIt) {
  std::size_t pair_count = 0;
  for (const StageInfo& first : builtin_stages()) {
    for (const StageInfo& second : builtin_stages()) {
      if ((&first != &stage() && &second != &stage()) ||
          (first.gives != second.takes && first.gives != Flow::same))
        continue;
      const StageInfo& taker = first.gives == Flow::same ? second : first;
      Options options{{taker.bound, taker.bound == Bound::Kind::lossless ? 0 : 0.1}};
      options.pipeline.append(first.name).append(" | ").append(second.name);
      if (second.gives != Flow::nothing) options.pipeline.append(" | ").append(plain_packer().name);
      for (const Type type : legal_types(taker)) {
        if (is_float(type)) expect_round_trip_on(device(), rough(type, {5, 9, 70}), options);
      }
      ++pair_count;
    }
  }
  EXPECT_GT(pair_count, 0U);
}

TEST_P(EveryStage, DecodesOrRefusesAnyForgedRecord) {
  for (const Type type : {Type::f16, Type::f32, Type::f64}) {
    if (!stage().accepts(type)) continue;
    SCOPED_TRACE(type_name(type));
    const Options options = options_with(spellings(stage()).front(), usual_tiles());
    expect_forgeries_agree(device(), encode_on(Device::cpu, sample(type, {4, 8, 45}, 3, true), options),
                           stage().id);
  }
}

BITFOLD_SUITE_ON_EACH_DEVICE(GroupsStage);

/// Signed numbers of `width` bits in about two groups of three, so that even the widest beat a raw tile.
Array words_of_width(Type type, unsigned width, Random& random) {
  Array array(type, {32, 64});
  for (std::size_t i = 0; i < array.size() && width > 0; ++i) {
    if (i % 64 / 8 % 3 == 2) continue;
    array.set_word(i, static_cast<std::uint64_t>(static_cast<std::int64_t>(random.bits()) >> (64 - width)));
  }
  return array;
}

TEST_P(GroupsStage, PacksEveryWidth) {
  Random random(1);
  for (const Type type : {Type::i8, Type::i16, Type::i32, Type::i64}) {
    for (unsigned width = 0; width <= 8 * type_bytes(type); ++width) {
      for (const char* pipeline : {"tiles(shape=1024) | groups", "tiles(shape=32x32) | groups"}) {
        SCOPED_TRACE("width " + std::to_string(width));
        const Coded coded = expect_round_trip(words_of_width(type, width, random), {{}, {}, pipeline});
        EXPECT_LE(inspect(coded.frame).page_bytes, 2048 * 3 / 4 * width / 8 + 320);
      }
    }
  }
}

TEST_P(GroupsStage, PacksAMixOfAllWidths) {
  Random random(2);
  for (const Type type : {Type::u8, Type::u16, Type::u32, Type::u64}) {
    for (unsigned widest = 1; widest <= 8 * type_bytes(type); widest += 1 + widest / 8) {
      Array array(type, {2048 + 100});
      std::uint64_t width = 0;
      for (std::size_t i = 0; i < array.size(); ++i) {
        if (i % 8 == 0) width = random.below(widest + 1);
        if (width > 0) array.set_word(i, random.bits() >> (64 - width));
      }
      expect_round_trip(array, {{}, {}, "groups"});
    }
  }
}

}  // namespace
}  // namespace bitfold::test

// Users' stages on the CPU, in text and in frames. own_kernels_test.cpp has the GPU.
#include <thread>

#include "own_stages/gray.hpp"
#include "own_stages/rows.hpp"
#include "support/forgery.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

/// Takes `amount` from each word, and then perhaps flips it.
struct Offset : StageDefaults {
  static constexpr unsigned kId = 254;
  static constexpr std::string_view kName = "offset_of_words0";
  static constexpr std::string_view kSummary = "Subtracts a number";
  static constexpr std::array<std::string_view, 2> kFlips{"no", "yes"};
  static constexpr std::array kParameters{Parameter::numbers("amount", 0, 1, 1024).by_default(32),
                                          Parameter{"flip", 10, kFlips}};

  template <class Tile>
  static void encode(Tile& tile, std::uint32_t settings) {
    tile.map([=](auto word) { return (settings >> 10 != 0 ? ~word : word) - (settings % 1024 + 1); });
  }
  template <class Tile>
  static void decode(Tile& tile, std::uint32_t settings) {
    tile.map([=](auto word) {
      word += settings % 1024 + 1;
      return settings >> 10 != 0 ? ~word : word;
    });
  }
};

class OwnStages : public ::testing::Test {
 protected:
  void SetUp() override { register_stages<Gray, Rows, Offset>(); }

  static Coded expect_round_trip(const Array& array, const std::string& pipeline) {
    return expect_round_trip_on(Device::cpu, array, through(pipeline));
  }
  static std::string text_of(const Coded& coded) { return inspect(coded.frame).pipelines.at(0).text; }
  static ::testing::AssertionResult is_refused(const std::string& pipeline, const std::string& words,
                                               Type type = Type::u32) {
    return fails_with(Status::invalid_argument, words,
                      [&] { expect_round_trip(smooth(type, {3000}), pipeline); });
  }
};

Array gray_ramp(Type type) {
  return column(type, 20'000, [](std::size_t i) { return i ^ i >> 1; });
}

TEST_F(OwnStages, RunBetweenBuiltInOnes) {
  EXPECT_LT(expect_round_trip(gray_ramp(Type::u32), "gray | delta | rows").frame.size(), 20'000 / 4);
  EXPECT_LT(expect_round_trip(gray_ramp(Type::u64), "gray | delta | for | lanes").frame.size(), 1000);
  for (const Type type : {Type::i8, Type::u16, Type::f32}) {
    for (const char* pipeline : {"lorenzo | zigzag | rows", "runs(ends = delta | rows) | gray | for | rows",
                                 "dict(values = gray | for | rows) | offset_of_words0 | for | rows"}) {
      for (const Array& array : {smooth(type, {7, 30, 45}), rough(type, {7, 30, 45})}) {
        const Coded coded = expect_round_trip(array, pipeline);
        EXPECT_TRUE(same_bytes(expect_round_trip(array, text_of(coded)).frame, coded.frame));
      }
    }
  }
}

TEST_F(OwnStages, HaveDefaultsRangesAndParametersThatTheChooserPicks) {
  const Array array = column(Type::u32, 4096, [](std::size_t i) { return ~(1024 + i % 2); });
  EXPECT_TRUE(
      contains(text_of(expect_round_trip(array, "offset_of_words0 | lanes")), "(amount=32, flip=yes)"));
  const Coded coded = expect_round_trip(array, "offset_of_words0(amount=1024) | lanes");
  EXPECT_TRUE(contains(text_of(coded), "(amount=1024, flip=yes)"));
  EXPECT_LT(coded.frame.size(), 4096 / 4);
  EXPECT_TRUE(is_refused("offset_of_words0(amount=0) | lanes", "column 25: amount is 1 to 1024"));
  EXPECT_TRUE(is_refused("offset_of_words0(amount=1025) | lanes", "column 25: amount is 1 to 1024"));

  const std::vector<StageDescription> list = list_stages();
  const auto listed = std::ranges::find(list, Offset::kName, &StageDescription::name);
  ASSERT_NE(listed, list.end());
  EXPECT_EQ(listed->parameters.at(0).most, 1024U);
  EXPECT_EQ(listed->parameters.at(0).default_value, "32");
  EXPECT_EQ(listed->parameters.at(1).default_value, std::nullopt);
}

TEST_F(OwnStages, FollowTheRulesOfPipelines) {
  EXPECT_TRUE(is_refused("delta | rows", "column 9: rows does not take u64", Type::u64));
  EXPECT_TRUE(is_refused("gray", "followed by a packer"));
  EXPECT_TRUE(is_refused("dict(entries=5000, values = rows) | lanes", "large dictionary"));
  EXPECT_TRUE(
      is_refused("dict(values = gray | rows) | gray | gray | rows", "column 44: a pipeline has at most 4"));
}

TEST_F(OwnStages, FitTheLongestHeader) {
  std::string chain = "gray | ";
  for (int i = 0; i < 13; ++i) chain += "zigzag | ";
  chain += "rows";
  const std::string pipeline = "dict(values = " + chain + ") | " + chain;
  for (const Array& array : {noise(Type::u32, {1}), noise(Type::u8, {3000})})
    expect_round_trip(array, pipeline);
}

TEST_F(OwnStages, AreNamedByAReaderThatLacksThem) {
  const Forger forger(expect_round_trip(gray_ramp(Type::u32), "gray | delta | lanes").frame);
  const std::size_t stage = forger.segment_start() + 1;
  const auto is_refused_as = [&](std::size_t word, std::string_view bytes, Status status, const char* words) {
    Forger::Words changed = forger.words();
    std::memcpy(&changed[word], bytes.data(), bytes.size());
    return fails_with(status, words, [&] { decode_on(Device::cpu, forger.seal(changed)); });
  };
  using namespace std::string_view_literals;
  EXPECT_TRUE(is_refused_as(stage + 1, "grey", Status::unsupported, "stage 'grey'"));
  EXPECT_TRUE(is_refused_as(stage + 1, "0123456789abcdef", Status::unsupported, "stage '0123456789abcdef'"));
  EXPECT_TRUE(is_refused_as(stage + 1, "zigzag", Status::unsupported, "stage 'zigzag'"));
  for (const std::string_view name : {"g\x1B[2J"sv, "\0\0\0\0"sv, "gray\0x"sv})
    EXPECT_TRUE(is_refused_as(stage + 1, name, Status::damaged, "the name of a stage in it is not legal"));
  // Its number in this process means nothing in a frame, and a last stage has no room for a name.
  EXPECT_TRUE(is_refused_as(stage, "\x80", Status::unsupported, "stage 128"));
  EXPECT_TRUE(is_refused_as(stage + 6, "\xFF", Status::damaged, "cut short"));
}

TEST_F(OwnStages, DecodeOrRefuseAnyForgery) {
  expect_forgeries_agree(Device::cpu,
                         expect_round_trip(smooth(Type::i32, {3000}), "delta | zigzag | rows").frame, 1);
}

TEST_F(OwnStages, AreRefusedIfTheyBreakARule) {
  struct Other {};
  StageInfo good = StageInfo::of<Gray>();
  good.type = &typeid(Other);
  good.id = 253;
  good.name = "other";
  const auto expect_refusal = [&](const char* words, const auto& change) {
    StageInfo stage = good;
    change(stage);
    EXPECT_TRUE(fails_with(Status::invalid_argument, words, [&] { detail::register_stage(stage); }));
  };
  for (const char* name : {"", "Other", "a|b", "seventeen_letters"})
    expect_refusal("a name is 1 to 16", [&](StageInfo& stage) { stage.name = name; });
  for (const char* name : {"gray", "delta", "dict"})
    expect_refusal("another has that name", [&](StageInfo& stage) { stage.name = name; });
  for (const unsigned id : {127, 255}) expect_refusal("128 to 254", [&](StageInfo& stage) { stage.id = id; });
  expect_refusal("'rows' has the same kId", [](StageInfo& stage) { stage.id = Rows::kId; });
  expect_refusal("lossless", [](StageInfo& stage) { stage.bound = Bound::Kind::absolute; });
  expect_refusal("child", [](StageInfo& stage) { stage.child = "ends"; });
  expect_refusal("cannot give floats", [](StageInfo& stage) { stage.gives = Flow::floats; });
  const auto numbers = Parameter::numbers;
  for (const auto& [words, parameters] : std::vector<std::pair<const char*, std::vector<Parameter>>>{
           {"a name of its own", {numbers("a", 0, 0, 1), numbers("a", 1, 0, 1)}},
           {"b shares bits", {numbers("a", 0, 0, 2), numbers("b", 1, 0, 1)}},
           {"no values", {numbers("a", 0, 2, 1)}},
           {"24 bits", {numbers("a", 23, 0, 2)}},
           {"24 bits", {numbers("a", 0, 0, ~0U)}},
           {"none of its values", {numbers("a", 0, 1, 8).by_default(0)}},
           {"needs a default", {numbers("a", 0, 0, 64)}}}) {
    expect_refusal(words, [list = std::span(parameters)](StageInfo& stage) { stage.parameters = list; });
  }
}

struct Late : Gray {
  static constexpr unsigned kId = 252;
  static constexpr std::string_view kName = "late";
};

TEST_F(OwnStages, CanBeRegisteredWhileOthersRun) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([] {
      expect_round_trip(gray_ramp(Type::u32), "gray | rows");
      register_stages<Late>();
      expect_round_trip(gray_ramp(Type::u32), "late | rows");
    });
  }
  threads.clear();
  const std::vector<StageDescription> list = list_stages();
  EXPECT_EQ(std::ranges::count(list, Late::kName, &StageDescription::name), 1);
}

TEST_F(OnGpu, AStageWithNoKernelIsNamed) {
  register_stages<Offset>();
  const Array array = gray_ramp(Type::u32);
  const Options options = through("delta | offset_of_words0 | lanes");
  const Bytes frame = encode_on(Device::cpu, array, options);
  for (const char* words : {"stage 'offset_of_words0'", "register_kernels"}) {
    EXPECT_TRUE(fails_with(Status::unsupported, words, [&] { encode_on(Device::cuda, array, options); }));
    EXPECT_TRUE(fails_with(Status::unsupported, words, [&] { decode_on(Device::cuda, frame); }));
  }
}

}  // namespace
}  // namespace bitfold::test

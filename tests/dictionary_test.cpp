#include <algorithm>
#include <bit>
#include <cmath>

#include "format/stages.hpp"
#include "support/forgery.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(Dictionary);

/// Draws from `entry_count` values that are spread over all bits, 0 among them. Each occurs.
Array drawn(Type type, std::size_t count, std::size_t entry_count, std::uint64_t seed = 1) {
  Random random(seed);
  return column(type, count, [&](std::size_t i) {
    return (i < entry_count ? i : random.below(entry_count)) * 0x9E3779B97F4A7C15;
  });
}

std::uint32_t entry_count_of(const Bytes& frame) {
  const Forger forger(frame);
  return forger.words().at(forger.table_start());
}

double bits_per_value(const FrameInfo& info) {
  return 8.0 * static_cast<double>(info.page_bytes) / static_cast<double>(info.spec.value_count());
}

TEST_P(Dictionary, CodesEveryTypeAtTheWidthOfItsCodes) {
  for (const Type type : kAllTypes) {
    for (const std::size_t entry_count : {1, 2, 30}) {
      const Coded coded = expect_round_trip(drawn(type, 5000, entry_count), through("dict | lanes"));
      EXPECT_EQ(entry_count_of(coded.frame), entry_count) << type_name(type);
      EXPECT_LE(bits_per_value(inspect(coded.frame)), std::bit_width(entry_count - 1) + 0.25)
          << type_name(type);
    }
  }
}

TEST_P(Dictionary, IsSortedByValue) {
  const std::vector<double> numbers{-INFINITY, -100, -1, -0.0, 0, 0.5, 3, 100, INFINITY};
  for (const Type type :
       {Type::i8, Type::i16, Type::i32, Type::i64, Type::f16, Type::bf16, Type::f32, Type::f64}) {
    const Array sorted = array_of(type, is_float(type) ? numbers : std::vector<double>{-100, -1, 0, 3, 100});
    const Array array = column(type, 3000, [&](std::size_t i) { return sorted.word(i * 7 % sorted.size()); });
    const Bytes frame = expect_round_trip(array, through("dict(values = raw) | lanes")).frame;
    EXPECT_FALSE(std::ranges::search(frame, sorted.bytes).empty()) << type_name(type);
  }
}

TEST_P(Dictionary, TakesAnyPipelineForValuesAndCodes) {
  Random random(1);
  for (const Type type : {Type::f32, Type::f64}) {
    Array array(type, {12000});
    for (std::size_t i = 0; i < array.size(); ++i)
      array.set(i, i % 900 == 0 ? NAN : static_cast<double>(random.below(1500)) / 4);
    for (const char* pipeline :
         {"dict", "dict | raw", "dict(values = alp | for | lanes) | lanes",
          "dict(values = alp | delta | groups) | groups",
          "dict(values = runs(ends = sequence) | alp_rd | lanes) | runs(ends = delta | lanes) | lanes",
          "dict(values = lorenzo | groups) | cast(to=u16) | raw", "dict | delta | lanes"}) {
      const Coded coded = expect_round_trip(array, through(pipeline));
      EXPECT_GT(entry_count_of(coded.frame), 1024U) << pipeline;
      EXPECT_LE(bits_per_value(inspect(coded.frame)), 11.25) << pipeline;
      EXPECT_TRUE(same_bytes(encode(array, through(inspect(coded.frame).pipelines.at(0).text)), coded.frame))
          << pipeline;
    }
  }
}

/// The entries lie in whole tiles and a short one, with exceptions, a raw tile and a constant one.
TEST_P(Dictionary, ALargeOneIsReadThroughEveryStageThatCan) {
  for (const Type type : {Type::u16, Type::f32, Type::f64}) {
    const std::size_t entry_count = type == Type::u16 ? 4200 : type == Type::f32 ? 8193 : 5130;
    Array entries(type, {entry_count});
    Random random(1);
    for (std::size_t i = 0; i < entry_count; ++i) {
      entries.set(i, static_cast<double>(i));
      if (is_float(type) && (i % 50 == 7 || i > 4000)) entries.set_word(i, random.bits());
    }
    const Array array =
        column(type, entry_count * 12, [&](std::size_t i) { return entries.word(i * 13 % entry_count); });
    for (const StageInfo& stage : all_stages()) {
      if (!stage.decodes_points || stage.bound != Bound::Kind::lossless ||
          (stage.takes == Flow::floats && !is_float(type)))
        continue;
      const std::string name(stage.name);
      const std::string values = stage.gives == Flow::nothing ? "for | " + name : name + " | for | lanes";
      const Coded coded = expect_round_trip(array, through("dict(values = " + values + ") | lanes"));
      EXPECT_GT(entry_count_of(coded.frame), 4096U) << values;
    }
  }
}

TEST_P(Dictionary, HoldsAMillionEntries) {
  if (device() == Device::cuda && is_emulated() && !is_full_run()) GTEST_SKIP() << "slow on the emulator";
  for (const Type type : {Type::u32, Type::u64}) {
    const Coded coded = expect_round_trip(drawn(type, 4'000'000, 1'000'000), through("dict | lanes"));
    EXPECT_EQ(entry_count_of(coded.frame), 1'000'000U);
    EXPECT_LE(bits_per_value(inspect(coded.frame)), 20.2);
  }
}

TEST_P(Dictionary, APlanIsRightForDataThatOverflowsIt) {
  for (const Type type : {Type::u16, Type::u32, Type::f64}) {
    const PlanRunner runner(plan_for(device(), drawn(type, 9000, 5), through("dict(entries=64) | lanes")));
    for (const std::size_t entry_count : {64, 65, 9000, 3}) {
      const Array array = drawn(type, 9000, entry_count, 2);
      const Bytes frame = runner.encode(array);
      EXPECT_EQ(entry_count_of(frame), entry_count <= 64 ? entry_count : 0);
      EXPECT_TRUE(same_bytes(runner.decode(frame).bytes, array.bytes));
      EXPECT_TRUE(same_bytes(decode_on(Device::cpu, frame).bytes, array.bytes));
    }
  }
}

TEST_P(Dictionary, NeverOutgrowsTheWorstCase) {
  for (const Type type : {Type::u8, Type::u32, Type::u64}) {
    for (const std::size_t count : {0, 1, 40, 1025, 6000}) {
      for (const std::size_t entry_count : {count / 8 + 1, count / 2 + 1, count * 3 / 4 + 1, count + 1})
        expect_round_trip(drawn(type, count, entry_count),
                          through("dict(entries=8192, values = raw) | delta | lanes"));
    }
  }
}

TEST_P(Dictionary, TheChooserTakesOneOnlyWhereItPays) {
  const auto text_for = [](const Array& array) {
    return inspect(expect_round_trip(array).frame).pipelines.at(0).text;
  };
  EXPECT_TRUE(contains(text_for(drawn(Type::u32, 40000, 200)), "dict(entries=512"));
  EXPECT_TRUE(contains(text_for(drawn(Type::u64, 150000, 6000)), "dict(entries=16384"));
  for (const std::size_t entry_count : {16, 3000, 4096})
    EXPECT_TRUE(contains(text_for(drawn(Type::u32, 600'000, entry_count)), ") | lanes")) << entry_count;
  EXPECT_FALSE(contains(text_for(noise(Type::u32, {40000})), "dict"));
  Random random(1);
  EXPECT_FALSE(
      contains(text_for(column(Type::u32, 40000, [&](std::size_t) { return random.below(200); })), "dict"));
}

TEST_P(Dictionary, ASampleThatMissesTheRareValuesCostsNoCorrectness) {
  Random random(1);
  Array array = drawn(Type::u64, 60000, 4);
  for (std::size_t i = 0; i < 3000; ++i) array.set_word(array.size() - 1 - i, random.bits());
  EXPECT_GT(entry_count_of(expect_round_trip(array, through("dict")).frame), 3000U);
}

TEST_P(Dictionary, ManyColumnsWithDifferentTreesShareACall) {
  const std::vector<std::pair<Array, std::string>> cases{
      {drawn(Type::u32, 20000, 50), "dict | lanes"},
      {smooth(Type::i16, {3000}), "delta | groups"},
      {drawn(Type::f64, 30000, 5000), "dict | groups"},
      {drawn(Type::u8, 70000, 3), "dict | runs | lanes"},
      {drawn(Type::u64, 5000, 1100), "dict | lanes"},
      {patchy(Type::f32, {9000}), "runs | alp | for | lanes"}};
  std::vector<Block> blocks;
  std::vector<std::span<const std::byte>> frames;
  std::vector<std::span<std::byte>> outputs;
  std::vector<ArrayView> arrays;
  for (const auto& [array, pipeline] : cases) {
    frames.emplace_back(
        blocks.emplace_back(memory(), encode_on(Device::cpu, array, through(pipeline))).span());
    outputs.push_back(blocks.emplace_back(memory(), array.bytes.size()).span());
    arrays.push_back({outputs.back().data(), array.spec});
  }
  decompress(frames, outputs, {device()});
  const std::vector<Buffer> again = compress(arrays, through("dict"), {device()});
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_TRUE(same_bytes(blocks[2 * i + 1].read(), cases[i].first.bytes)) << i;
    EXPECT_TRUE(same_bytes(bytes_of(again[i]), encode_on(Device::cpu, cases[i].first, through("dict")))) << i;
  }
}

TEST_P(Dictionary, ACodeOutsideItIsNamed) {
  for (const std::size_t entry_count : {5, 5000}) {
    const Forger forger(
        encode_on(Device::cpu, drawn(Type::u32, 30 * 1024, entry_count), through("dict | lanes")));
    Forger::Words words = forger.words();
    words.at(words.size() - 2) = ~0U;
    EXPECT_TRUE(fails_with(Status::damaged, "outside its dictionary", [&] { decode(forger.seal(words)); }));
  }
}

TEST_P(Dictionary, AnyFlippedBitOfItsTableIsFound) {
  for (const std::size_t entry_count : {5, 5000}) {
    const Bytes frame = encode_on(Device::cpu, drawn(Type::u64, 9000, entry_count), through("dict | lanes"));
    const std::size_t start = 4 * Forger(frame).table_start();
    const std::size_t size = inspect(frame).dictionary_bytes;
    for (std::size_t i = 0; i < size; i += i < 24 ? 1 : size / 9) {
      Bytes damaged = frame;
      damaged[start + i] ^= static_cast<std::byte>(1 << i % 8);
      EXPECT_TRUE(fails_with(Status::damaged, "the frame is damaged", [&] { decode(damaged); }))
          << "byte " << i;
    }
  }
}

TEST_P(Dictionary, DecodesOrRefusesAnyForgery) {
  expect_forgeries_agree(
      device(),
      encode_on(Device::cpu, drawn(Type::u32, 2500, 64), through("dict(values = delta | groups) | groups")),
      1);
  const Array wide =
      column(Type::u64, 6200, [](std::size_t i) { return i % 4100 * (i % 4100 < 4000 ? 3 : 1ULL << 40); });
  expect_forgeries_agree(
      device(), encode_on(Device::cpu, wide, through("dict(values = for | patches | groups) | for | lanes")),
      2);
}

}  // namespace
}  // namespace bitfold::test

#include "support/forgery.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(RunEnds);

Array runs_of(Type type, std::size_t count, std::uint64_t mean_length, std::uint64_t seed = 1) {
  Random random(seed);
  std::uint64_t value = 0;
  return column(type, count, [&](std::size_t) {
    return random.below(mean_length) == 0 ? value = random.below(64) : value;
  });
}

TEST_P(RunEnds, RunsOfAnyLengthReturnThroughAnyTree) {
  for (const Type type : {Type::u8, Type::i16, Type::u32, Type::f64}) {
    for (const std::uint64_t mean_length : {1, 2, 4, 100, 3000}) {
      for (const char* pipeline : {"runs | lanes", "runs(ends = lanes) | for | groups",
                                   "runs(ends = delta | for | patches | lanes) | raw",
                                   "delta | runs | zigzag | runs(ends = delta | groups) | lanes",
                                   "runs(ends = delta | runs | lanes) | lanes"}) {
        expect_round_trip(runs_of(type, 3 * 1024 + mean_length % 7, mean_length), through(pipeline));
      }
    }
  }
}

TEST_P(RunEnds, CostByTheirNumber) {
  constexpr std::size_t kCount = 16 * 1024;
  const auto bits_per_run = [](const Array& array, std::size_t length, const char* pipeline) {
    return 8.0 *
           static_cast<double>(inspect(expect_round_trip(array, through(pipeline)).frame).page_bytes *
                               length) /
           kCount;
  };
  // The values take 6 bits. A mask takes a bit for each place, or about 5 and a share of its counts for each
  // run.
  EXPECT_LE(bits_per_run(runs_of(Type::u64, kCount, 4), 4, "runs | lanes"), 10.5);
  EXPECT_LE(bits_per_run(runs_of(Type::u64, kCount, 16), 16, "runs | lanes"), 15);
  const Array even = column(Type::u32, kCount, [](std::size_t i) { return i / 4 * 37 % 64; });
  EXPECT_LE(bits_per_run(even, 4, "runs(ends = sequence) | lanes"), 6.5);
}

TEST_P(RunEnds, TheChooserTakesThemWhereTheyPay) {
  EXPECT_TRUE(
      contains(inspect(expect_round_trip(runs_of(Type::u32, 20000, 8)).frame).pipelines.at(0).text, "runs"));
  EXPECT_FALSE(
      contains(inspect(expect_round_trip(runs_of(Type::u32, 20000, 1)).frame).pipelines.at(0).text, "runs"));
}

TEST_P(RunEnds, EndsThatDoNotRiseAreNamed) {
  // The ends are 300, 600, 900 and 1024, of 16 bits each, in the two words before the last.
  const Array array = column(Type::u32, 1024, [](std::size_t i) { return i / 300; });
  const Forger forger(encode(array, through("runs(ends = raw) | lanes")));
  const std::size_t at = forger.words().size() - 3;
  ASSERT_EQ(forger.words().at(at), 600U << 16 | 300);
  for (const auto& [word, ends] : {std::pair{0U, 300U << 16 | 600},
                                   {0, 300 << 16 | 300},
                                   {0, 600 << 16},
                                   {1, 1023 << 16 | 900},
                                   {1, 1025 << 16 | 900}}) {
    Forger::Words words = forger.words();
    words[at + word] = ends;
    EXPECT_TRUE(fails_with(Status::damaged, "run ends do not rise", [&] { decode(forger.seal(words)); }))
        << ends;
  }
}

TEST_P(RunEnds, ATreeInAFrameMustBeWellFormed) {
  const Forger forger(encode(runs_of(Type::u32, 1024, 9), through("runs | runs | zigzag | zigzag | lanes")));
  const std::size_t first = forger.segment_start() + 1;
  const Forger::Words& words = forger.words();
  for (const auto& [stage, word, cause] : {std::tuple{2U, words[first], "too deep"},
                                           {6, words[first + 5] + (2 << 8), "out of order"},
                                           {0, words[first + 2], "out of order"}}) {
    Forger::Words forged = words;
    forged[first + stage] = word;
    EXPECT_TRUE(fails_with(Status::damaged, cause, [&] { decode(forger.seal(forged)); }));
  }
}

TEST_P(RunEnds, DecodeOrRefuseAnyForgery) {
  for (const char* pipeline : {"runs | for | lanes", "runs(ends = delta | lanes) | delta | runs | groups"})
    expect_forgeries_agree(device(), encode_on(Device::cpu, runs_of(Type::u64, 2500, 12), through(pipeline)),
                           1);
}

}  // namespace
}  // namespace bitfold::test

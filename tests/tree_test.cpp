// Trees over the caller's buffers: each encoding, their mixtures, and what they refuse.
#include <hwy/targets.h>

#include <algorithm>
#include <bit>

#include "support/trees.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(Trees);
BITFOLD_SUITE_ON_EACH_DEVICE(FlawedTrees);

constexpr const char* kBadCode = "outside its dictionary";
constexpr const char* kBadEnds = "run ends do not rise";
constexpr const char* kBadPatches = "out of order or out of range";

Words part_of(const Words& words, std::size_t begin, std::size_t end) {
  return words_of(end - begin, [&](std::size_t i) { return words[begin + i]; });
}

Words multiples(std::size_t count, std::uint64_t step) {
  return words_of(count, [step](std::size_t i) { return (i + 1) * step; });
}

/// Few or many distinct values, in short or long runs.
Words varied_words(Random& random, std::size_t count) {
  const std::uint64_t run = std::uint64_t{1} << random.below(2) * random.below(12);
  const std::uint64_t kinds = std::uint64_t{2} << random.below(14);
  const std::uint64_t scale = random.below(2) == 0 ? 1 : random.bits();
  std::uint64_t word = 0;
  return words_of(
      count, [&](std::size_t) { return word = random.below(run) == 0 ? random.below(kinds) * scale : word; });
}

TEST_P(Trees, UnpackEveryTypeAndWidthAsAColumnAndAsAList) {
  for (const Type type : kIntegerTypes) {
    for (unsigned width = 0; width <= 8 * type_bytes(type); ++width) {
      Nursery nursery(device(), width);
      const std::uint64_t reference = width % 2 * nursery.random.bits();
      Words words = nursery.random_words(5200, width);
      const Tree tree = nursery.unpack(type, words, width, width * 341 % 1024).frame_of_reference(reference);
      for (std::uint64_t& word : words) word += reference;
      ASSERT_TRUE(nursery.gives(tree, words)) << type_name(type) << " " << width;
      const Tree codes = Tree::sequence(Type::u16, 0, 1, 1100);
      ASSERT_TRUE(nursery.gives(Tree::dictionary(codes, tree), part_of(words, 0, 1100)))
          << type_name(type) << " " << width;
    }
  }
}

TEST_P(Trees, LoadAndRepeatEveryTypeAtAnyAlignment) {
  Nursery nursery(device());
  for (const Type type : kAllTypes) {
    for (const std::size_t count : {0, 1, 31, 1023, 1024, 1025, 4097}) {
      const Words words = nursery.random_words(count, 64);
      const std::size_t skew = nursery.random.below(40) * type_bytes(type);
      const auto values = nursery.keep(bytes_of(type, words), nursery.random.below(5) * type_bytes(type));
      EXPECT_TRUE(nursery.gives(Tree::load(type, values), words, skew)) << type_name(type) << " " << count;
      const std::uint64_t bits = nursery.random.bits();
      EXPECT_TRUE(nursery.gives(Tree::constant(type, bits, count), Words(count, bits), skew))
          << type_name(type);
    }
  }
}

TEST_P(Trees, WrapSequencesAround) {
  const Nursery nursery(device());
  for (const Type type : kIntegerTypes) {
    const Words words = words_of(9000, [](std::size_t i) { return 100 - 77 * i; });
    EXPECT_TRUE(nursery.gives(Tree::sequence(type, 100, -77, 9000).slice(3, 9000), part_of(words, 3, 9000)));
  }
}

TEST_P(Trees, CastBetweenAllIntegersAsCppDoes) {
  Nursery nursery(device());
  const Words words = nursery.random_words(1500, 64);
  for (const Type from : kIntegerTypes) {
    const unsigned spare = 64 - 8 * static_cast<unsigned>(type_bytes(from));
    const Words expected = words_of(words.size(), [&](std::size_t i) {
      const std::uint64_t top = words[i] << spare;
      return 5 + (from >= Type::i8 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(top) >> spare)
                                   : top >> spare);
    });
    for (const Type to : kIntegerTypes) {
      const Tree tree = nursery.load(from, words).cast(to).frame_of_reference(5);
      EXPECT_TRUE(nursery.gives(tree, expected)) << type_name(from) << " to " << type_name(to);
      EXPECT_TRUE(nursery.gives(Tree::dictionary(Tree::sequence(Type::u8, 0, 1, 99), tree),
                                part_of(expected, 0, 99)));
    }
  }
}

TEST_P(Trees, ScaleAlpCodesOfAnySizeWithTwoRoundings) {
  Nursery nursery(device());
  const Words codes = words_of(
      3000, [&](std::size_t i) { return static_cast<std::int64_t>(nursery.random.bits()) >> i % 64; });
  const auto expect = [&](const Tree& tree, auto value_of) {
    const Words words = words_of(codes.size(), [&](std::size_t i) { return value_of(codes[i]); });
    EXPECT_TRUE(nursery.gives(tree, words));
    EXPECT_TRUE(nursery.gives(Tree::dictionary(Tree::sequence(Type::u16, 0, 1, 3000), tree), words));
  };
  const Tree narrow = nursery.load(Type::i32, codes);
  const Tree wide = nursery.load(Type::i64, codes);
  expect(narrow.alp(5, 3),
         [](std::int32_t n) { return std::bit_cast<std::uint32_t>(float(n) * 1e3F * 1e-5F); });
  expect(narrow.alp(10, 10),
         [](std::int32_t n) { return std::bit_cast<std::uint32_t>(float(n) * 1e10F * 1e-10F); });
  expect(wide.alp(14, 12),
         [](std::int64_t n) { return std::bit_cast<std::uint64_t>(double(n) * 1e12 * 1e-14); });
  expect(wide.alp(22, 18),
         [](std::int64_t n) { return std::bit_cast<std::uint64_t>(double(n) * 1e18 * 1e-22); });
}

TEST_P(Trees, JoinAlpRdPartsWhateverTheirOffsets) {
  constexpr std::array<std::uint16_t, 7> kTopBits{1023, 0, 2047, 511, 5, 1024, 77};
  Nursery nursery(device());
  const Words codes = words_of(3000, [&](std::size_t) { return nursery.random.below(kTopBits.size()); });
  for (const auto& [type, width] : {std::pair{Type::u32, 21U}, {Type::u64, 53U}}) {
    const Words right = nursery.random_words(codes.size(), width);
    Words words = right;
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] |= std::uint64_t{i == 1024 ? 999U : kTopBits.at(codes[i])} << width;
    const Tree left = Tree::alp_rd_left(nursery.unpack(Type::u16, codes, 3, 7), kTopBits)
                          .patched(nursery.load(Type::u16, {1024}), nursery.load(Type::u16, {999}));
    for (const unsigned offset : {7, 0})
      EXPECT_TRUE(
          nursery.gives(Tree::alp_rd(left, nursery.unpack(type, right, width, offset), width), words));
  }
}

TEST_P(Trees, SliceWithPatchesAndRunEndsOnTheEdges) {
  const Words edges{0, 1, 999, 1000, 1022, 1023, 1024, 1025, 2047, 2048, 4095, 4096, 5999};
  for (const Type type : {Type::u8, Type::i16, Type::u32, Type::i64}) {
    Nursery nursery(device());
    const Words values = nursery.random_words(edges.size(), 64);
    Words patched = nursery.random_words(6000, 5);
    const Tree with_patches =
        nursery.unpack(type, patched, 5).patched(nursery.load(Type::u16, edges), nursery.load(type, values));
    for (std::size_t i = 0; i < edges.size(); ++i) patched[edges[i]] = values[i];
    const Words ends = words_of(edges.size(), [&](std::size_t i) { return edges[i] + 1; });
    const Tree in_runs = Tree::run_end(nursery.load(Type::u16, ends), nursery.load(type, values), 6000);
    const Words runs = words_of(
        6000, [&](std::size_t i) { return values[std::ranges::upper_bound(ends, i) - ends.begin()]; });
    for (const std::size_t begin : {0, 1, 1000, 1023, 1024}) {
      for (const std::size_t end : {1024, 1025, 4096, 6000}) {
        EXPECT_TRUE(nursery.gives(with_patches.slice(begin, end), part_of(patched, begin, end)))
            << begin << ":" << end;
        EXPECT_TRUE(nursery.gives(in_runs.slice(begin, end), part_of(runs, begin, end)))
            << begin << ":" << end;
      }
    }
  }
}

TEST_P(Trees, OfRandomEncodingsGiveTheirValuesAndSlices) {
  for (std::uint64_t seed = 0; seed < (is_full_run() ? 5000 : 250); ++seed) {
    Nursery nursery(device(), seed);
    Random& random = nursery.random;
    const Type type = kAllTypes.at(random.below(kAllTypes.size()));
    const Words words = varied_words(random, 1 + random.below(seed % 8 == 0 ? 40'000 : 3000));
    const Tree tree = nursery.any(type, words, 2 + seed % 4);
    ASSERT_TRUE(nursery.gives(tree, words)) << "seed " << seed;
    const std::size_t begin = random.below(words.size());
    const std::size_t end = begin + random.below(words.size() - begin + 1);
    ASSERT_TRUE(
        nursery.gives(tree.slice(begin, end), part_of(words, begin, end), seed % 7 * type_bytes(type)))
        << "seed " << seed;
  }
}

TEST_P(Trees, NestListsToTheDepthLimit) {
  Nursery nursery(device());
  Words words = nursery.random_words(40, 32);
  Tree tree = nursery.load(Type::u32, words);
  for (unsigned depth = 2; depth <= kMaxTreeDepth; ++depth) {
    const std::size_t count = words.size();
    const Tree evens = Tree::sequence(Type::u32, 0, 2, count);
    tree = depth % 2 == 0 ? Tree::run_end(evens.frame_of_reference(2), tree, 2 * count)
                          : Tree::constant(Type::u32, 9, 2 * count).patched(evens, tree);
    words =
        words_of(2 * count, [&](std::size_t i) { return depth % 2 == 0 || i % 2 == 0 ? words[i / 2] : 9; });
  }
  EXPECT_TRUE(nursery.gives(tree.slice(0, words.size()).frame_of_reference(0), words));
  EXPECT_TRUE(
      fails_with(Status::invalid_argument, "deeper than the limit of 8", [&] { (void)tree.zigzag(); }));

  const Tree rising = Tree::sequence(Type::u32, 1, 1, 100);
  Tree ends = rising;
  for (unsigned searches = 0; searches < kMaxTreeSearches; ++searches)
    ends = Tree::run_end(ends, rising, 100);
  EXPECT_TRUE(nursery.gives(ends, words_of(100, [](std::size_t i) { return i + 1; })));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "limit of 3", [&] { Tree::run_end(ends, rising, 100); }));
}

TEST_P(Trees, TakeDictionariesOfAnySize) {
  for (const std::size_t count : {1, 256, 4096, 4097, 8193, 1'000'000}) {
    Nursery nursery(device());
    const Words values = nursery.random_words(count, 29);
    const Words codes =
        words_of(70'000, [&](std::size_t i) { return i == 5 ? count - 1 : nursery.random.below(count); });
    const Words words = words_of(codes.size(), [&](std::size_t i) { return values[codes[i]]; });
    const Tree coded = nursery.unpack(Type::u32, codes, 20);
    EXPECT_TRUE(nursery.gives(Tree::dictionary(coded, nursery.load(Type::u64, values)), words)) << count;
    EXPECT_TRUE(nursery.gives(Tree::dictionary(coded, nursery.unpack(Type::i32, values, 29)), words))
        << count;
  }
}

TEST_P(Trees, TakeRunsOfAnyLengthAndDensity) {
  for (const std::uint64_t mean : {1, 4, 1000, 1'000'000}) {
    Nursery nursery(device());
    Words ends;
    Words values;
    Words words;
    while (words.size() < 300'000) {
      const bool is_crowded = words.size() / 5000 == 7;
      values.push_back(nursery.random.below(1 << 16));
      words.resize(words.size() + 1 + nursery.random.below(is_crowded ? 1 : 2 * mean - 1), values.back());
      ends.push_back(words.size());
    }
    words.resize(300'000);
    EXPECT_TRUE(nursery.gives(
        Tree::run_end(nursery.load(Type::u64, ends), nursery.load(Type::u16, values), words.size()), words))
        << mean;
    EXPECT_TRUE(nursery.gives(Tree::run_end(nursery.unpack(Type::u32, ends, 22),
                                            nursery.unpack(Type::u32, values, 16), words.size()),
                              words))
        << mean;
  }
}

TEST_P(Trees, SliceAColumnOfTrillionsAtTheCostOfTheSlice) {
  constexpr std::uint64_t kRuns = std::uint64_t{1} << 42;
  constexpr std::uint64_t kFirst = 3 * kRuns - 5000;
  const Tree tree =
      Tree::run_end(Tree::sequence(Type::u64, 3, 3, kRuns), Tree::sequence(Type::u64, 0, 1, kRuns), 3 * kRuns)
          .patched(Tree::sequence(Type::i64, 0, 4, kRuns / 4 * 3),
                   Tree::constant(Type::u64, 7, kRuns / 4 * 3));
  const Words words =
      words_of(5000, [](std::size_t i) { return (kFirst + i) % 4 == 0 ? 7 : (kFirst + i) / 3; });
  EXPECT_TRUE(Nursery(device()).gives(tree.slice(kFirst, kFirst + 5000), words));
}

TEST_P(Trees, ShareOneCall) {
  Nursery nursery(device());
  std::vector<Block> outputs;
  std::vector<Bytes> expected;
  std::vector<TreeItem> items;
  for (std::size_t i = 0; i < 70; ++i) {
    const Type type = kAllTypes.at(i % kAllTypes.size());
    const Words words =
        varied_words(nursery.random, i % 23 == 0 ? 0 : nursery.random.below(i % 9 == 1 ? 50'000 : 2000));
    expected.push_back(bytes_of(type, words));
    items.push_back(
        {nursery.any(type, words, 3), outputs.emplace_back(memory(), expected.back().size()).span()});
  }
  bitfold::decode(items, {.threads = 3});
  for (std::size_t i = 0; i < items.size(); ++i) EXPECT_TRUE(same_bytes(outputs[i].read(), expected[i])) << i;
}

TEST_P(Trees, InAPlanFollowTheirBuffersAndReportEachAlone) {
  Nursery nursery(device());
  const Block codes(memory(), 3000);
  const Block first(memory(), 3000);
  const Block second(memory(), 12'000);
  const Block outcomes(memory(), 2 * sizeof(Outcome));
  const Tree plain = Tree::load(Type::u8, codes.span());
  const std::vector<TreeItem> items{
      {plain, first.span()}, {Tree::dictionary(plain, nursery.load(Type::u32, {10, 11, 12})), second.span()}};
  const TreePlan plan(items);
  EXPECT_EQ(plan.device(), device());
  EXPECT_EQ(plan.tree_count(), 2U);
  for (const std::uint64_t code : {1, 3, 2}) {
    codes.write(bytes_of(Type::u8, Words(3000, code)));
    plan.decode(outcomes.as<Outcome>());
    EXPECT_EQ(outcomes.outcome(0).status, Status::ok);
    EXPECT_TRUE(same_bytes(first.read(), codes.read()));
    if (code == 3) {
      EXPECT_EQ(outcomes.outcome(1).flaw, Flaw::code_outside_dictionary);
      EXPECT_TRUE(
          fails_with(Status::damaged, "item 1: a code lies outside", [&] { bitfold::decode(items); }));
    } else {
      EXPECT_EQ(outcomes.outcome(1).status, Status::ok);
      EXPECT_TRUE(same_bytes(second.read(), bytes_of(Type::u32, Words(3000, 10 + code))));
    }
  }
  EXPECT_TRUE(fails_with(Status::invalid_argument, "outcomes is null", [&] { plan.decode(nullptr); }));
}

TEST_P(Trees, StayInsideBuffersThatEndAtAGuardPage) {
  for (const Type type : {Type::u8, Type::u16, Type::u32, Type::u64}) {
    Nursery nursery(device());
    const Words words = nursery.random_words(2048, 7);
    const Bytes packed = packed_bytes(type, words, 7);
    const FencedPages input(device(), packed.size());
    const FencedPages output(device(), 2048 * type_bytes(type));
    if (!input.is_usable()) GTEST_SKIP() << "the GPU cannot address host pages here";
    for (const auto buffer : {input.first(packed.size()), input.last(packed.size())}) {
      std::ranges::copy(packed, buffer.begin());
      const Tree column = Tree::unpack(type, buffer, 7, 2048);
      for (const Tree& tree : {column, Tree::run_end(Tree::sequence(Type::u32, 1, 1, 2048), column, 2048)}) {
        const auto values = output.last(2047 * type_bytes(type));
        bitfold::decode(tree.slice(1, 2048), values, {device()});
        EXPECT_TRUE(same_bytes(values, bytes_of(type, part_of(words, 1, 2048))));
      }
    }
  }
}

/// Expects the error from the tree itself, and from it as another's list.
void expect_flaw(const Nursery& nursery, const Tree& tree, const char* words) {
  const std::uint64_t count = tree.length();
  const Tree nested = Tree::run_end(Tree::sequence(Type::u32, 1, 1, count), tree, count);
  EXPECT_TRUE(fails_with(Status::damaged, words, [&] { (void)nursery.decode(tree); }));
  EXPECT_TRUE(fails_with(Status::damaged, words, [&] { (void)nursery.decode(nested); }));
}

TEST_P(FlawedTrees, NameACodeOutsideItsDictionary) {
  Nursery nursery(device());
  for (const std::size_t count : {3, 300, 20'000}) {
    const Tree values = nursery.load(Type::f32, Words(count));
    for (const auto& [type, code] :
         {std::pair<Type, std::uint64_t>{Type::u16, count}, {Type::i8, -1}, {Type::u64, 1ULL << 40}}) {
      for (const std::size_t at : {0, 4999}) {
        Words codes(5000, 2);
        codes[at] = code;
        const Tree tree = Tree::dictionary(nursery.load(type, codes), values);
        expect_flaw(nursery, tree, kBadCode);
        EXPECT_TRUE(nursery.gives(tree.slice(1, 4999), Words(4998)));
      }
    }
  }
}

TEST_P(FlawedTrees, NameRunEndsThatDoNotRiseOrFallShort) {
  Nursery nursery(device());
  const auto runs_of = [&](const Words& ends, std::uint64_t length, std::uint64_t offset = 0) {
    return Tree::run_end(nursery.load(Type::i32, ends), Tree::constant(Type::u32, 1, ends.size()), length,
                         offset);
  };
  const Words rising = multiples(3000, 3);
  for (const std::size_t at : {1, 1023, 1024, 2000, 2999}) {
    for (const std::uint64_t end : {rising[at - 1], std::uint64_t{0}, ~std::uint64_t{0}}) {
      Words ends = rising;
      ends[at] = end;
      expect_flaw(nursery, runs_of(ends, 9000), kBadEnds);
    }
  }
  expect_flaw(nursery, runs_of(rising, 9001), kBadEnds);
  expect_flaw(nursery, runs_of(rising, 9000, 1), kBadEnds);
  expect_flaw(nursery, runs_of(rising, 10, 20'000), kBadEnds);
  expect_flaw(nursery, runs_of({5}, 20'000), kBadEnds);
}

TEST_P(FlawedTrees, NamePatchesOutOfOrderOrRange) {
  Nursery nursery(device());
  const auto patched = [&](const Words& indices, std::uint64_t offset = 0) {
    return Tree::constant(Type::u8, 0, 9001)
        .patched(nursery.load(Type::i16, indices), Tree::constant(Type::u8, 1, indices.size()), offset);
  };
  const Words rising = multiples(3000, 3);
  for (const std::size_t at : {1, 2047, 2048, 2999}) {
    for (const std::uint64_t index :
         {rising[at - 1], std::uint64_t{0}, std::uint64_t{9001}, ~std::uint64_t{0}}) {
      Words indices = rising;
      indices[at] = index;
      expect_flaw(nursery, patched(indices), kBadPatches);
    }
  }
  expect_flaw(nursery, patched(rising, 4), kBadPatches);
}

TEST_P(FlawedTrees, WithAFewForgedKeysGiveAnErrorOrTheValuesThatTheKeysMean) {
  unsigned refusals = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Nursery nursery(device(), seed);
    Random& random = nursery.random;
    Words ends = multiples(2000, 3);
    for (std::uint64_t left = seed % 10 == 0 ? 2000 : 3; left > 0; --left)
      ends[random.below(2000)] = random.below(7000);
    const Tree keys = nursery.any(Type::u16, ends, 2);
    const std::size_t begin = random.below(5000);
    const std::size_t count = 1 + random.below(1000);
    const Tree tree =
        Tree::run_end(keys, Tree::sequence(Type::u16, 0, 1, 2000), 6000).slice(begin, begin + count);
    Array runs(Type::u16, {count});
    const Status status = status_of([&] { runs.bytes = nursery.decode(tree); });
    if (status != Status::ok) {
      EXPECT_EQ(status, Status::damaged);
      ++refusals;
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t run = runs.word(i);
      ASSERT_TRUE(ends.at(run) > begin + i && (run == 0 || ends[run - 1] <= begin + i)) << "seed " << seed;
    }
  }
  EXPECT_GT(refusals, 10U);
  EXPECT_LT(refusals, 90U);
}

TEST(TreesOnCpu, GiveTheirValuesWithEverySimdTarget) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
      Nursery nursery(Device::cpu, seed);
      const Words words = varied_words(nursery.random, 5000);
      EXPECT_TRUE(nursery.gives(nursery.any(kAllTypes.at(seed % kAllTypes.size()), words, 3), words))
          << hwy::TargetName(target) << ", seed " << seed;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

using TreesOnGpu = OnGpu;

TEST_F(TreesOnGpu, AreNotMovedBetweenHostAndDevice) {
  const Block on_host(Memory::host, 64);
  const Block on_device(Memory::device, 64);
  const Tree tree = Tree::load(Type::u8, on_host.span());
  EXPECT_TRUE(fails_with(Status::invalid_argument, "that the GPU can address",
                         [&] { decode(tree, on_device.span()); }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "that the CPU can address",
                         [&] { decode(tree, on_device.span(), {Device::cpu}); }));
}

TEST(TreeBuilders, NameWhatDoesNotFit) {
  alignas(8) static std::array<std::byte, 1024> buffer;
  const std::span bytes(buffer.data(), buffer.size());
  const Tree u32 = Tree::load(Type::u32, bytes);
  const Tree i32 = Tree::load(Type::i32, bytes);
  const Tree f32 = Tree::load(Type::f32, bytes);
  const Tree u16 = Tree::load(Type::u16, bytes);
  const std::vector<std::pair<std::string, std::function<Tree()>>> cases{
      {"7 bytes are not a whole number of u16", [&] { return Tree::load(Type::u16, bytes.first(7)); }},
      {"not aligned to 4 bytes", [&] { return Tree::load(Type::f32, bytes.subspan(2, 8)); }},
      {"unknown type", [&] { return Tree::constant(static_cast<Type>(99), 0, 1); }},
      {"must be integers, not f32", [&] { return Tree::unpack(Type::f32, bytes, 3, 10); }},
      {"9 bits is too much for u8", [&] { return Tree::unpack(Type::u8, bytes, 9, 10); }},
      {"below 1024", [&] { return Tree::unpack(Type::u8, bytes, 1, 10, 1024); }},
      {"take 2048 bytes, and the buffer has 1024",
       [&] { return Tree::unpack(Type::u32, bytes, 8, 1024, 1); }},
      {"past the limit", [&] { return Tree::unpack(Type::u8, bytes, 8, UINT64_MAX, 1); }},
      {"must be integers, not f64", [&] { return Tree::sequence(Type::f64, 0, 1, 10); }},
      {"codes must be integers", [&] { return Tree::dictionary(f32, u32); }},
      {"dictionary is empty", [&] { return Tree::dictionary(u32, f32.slice(0, 0)); }},
      {"run ends must be integers", [&] { return Tree::run_end(f32, u32, 10); }},
      {"differ in length: 256 and 512", [&] { return Tree::run_end(u32, u16, 10); }},
      {"no runs", [&] { return Tree::run_end(u32.slice(0, 0), u32.slice(0, 0), 10); }},
      {"past 2^62", [&] { return Tree::run_end(u32, u32, 10, UINT64_MAX); }},
      {"patches of i32 do not fit a column of u32", [&] { return u32.patched(u32, i32); }},
      {"too many", [&] { return u32.slice(0, 5).patched(u32, u32); }},
      {"frame of reference must be integers", [&] { return f32.frame_of_reference(1); }},
      {"zigzag takes unsigned", [&] { return i32.zigzag(); }},
      {"ALP takes i32 or i64, not u32", [&] { return u32.alp(2, 0); }},
      {"at most 10 for f32", [&] { return i32.alp(11, 0); }},
      {"at most 8 entries", [&] { return Tree::alp_rd_left(u16, std::array<std::uint16_t, 9>{}); }},
      {"left parts must be u16", [&] { return Tree::alp_rd(u32, u32, 20); }},
      {"right parts must be u32 or u64", [&] { return Tree::alp_rd(u16, u16, 8); }},
      {"no room", [&] { return Tree::alp_rd(u16, u32, 32); }},
      {"parts differ in length", [&] { return Tree::alp_rd(u16, u32, 20); }},
      {"cast must be integers, not f32", [&] { return u32.cast(Type::f32); }},
      {"slice 3:257 does not lie inside 256", [&] { return u32.slice(3, 257); }},
      {"slice 4:3", [&] { return u32.slice(4, 3); }}};
  for (const auto& [words, build] : cases) EXPECT_TRUE(fails_with(Status::invalid_argument, words, build));
  EXPECT_TRUE(fails_with(Status::buffer_too_small, "need 1024", [&] { decode(u32, bytes.first(1023)); }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "not aligned",
                         [&] { decode(u32.slice(0, 1), bytes.subspan(1)); }));
}

}  // namespace
}  // namespace bitfold::test

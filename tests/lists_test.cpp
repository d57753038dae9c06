// Sorted lists of ids, beside the same calls on plain vectors.
#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "bitfold/lists.hpp"
#include "support/forgery.hpp"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(IdLists);

using Numbers = std::vector<std::uint64_t>;

Array array_from(Type type, const Numbers& numbers) {
  return column(type, numbers.size(), [&](std::size_t i) { return numbers[i]; });
}

Numbers numbers_of(const OwnedArray& owned) {
  Array array(owned.spec);
  array.bytes = bytes_of(owned.data);
  Numbers numbers;
  for (std::size_t i = 0; i < array.size(); ++i) numbers.push_back(array.word(i));
  return numbers;
}

Bytes frame_of(Device device, Type type, const Numbers& ids, const Numbers& offsets,
               Type offset_type = Type::u64) {
  const Block id_block(memory_of(device), array_from(type, ids).bytes);
  const Block offset_block(memory_of(device), array_from(offset_type, offsets).bytes);
  return bytes_of(compress_lists({id_block.data(), {type, {ids.size()}}},
                                 {offset_block.data(), {offset_type, {offsets.size()}}}));
}

struct Plain {
  Type type;
  std::vector<Numbers> lists{};

  /// Drawn from `pool`, so that they have ids in common however far apart those lie.
  static Plain drawn(Type type, const Numbers& pool, bool has_duplicates, Random& random) {
    Plain plain{type};
    for (const std::size_t length : {0, 1, 3000, 2, 0, 1024, 700, 2200, 5, 31, 1500, 0}) {
      Numbers& list = plain.lists.emplace_back();
      while (list.size() < length) list.push_back(pool[random.below(pool.size())]);
      std::ranges::sort(list);
      if (!has_duplicates) list.erase(std::unique(list.begin(), list.end()), list.end());
    }
    return plain;
  }

  [[nodiscard]] Bytes frame(Device device) const {
    Numbers ids;
    Numbers offsets{0};
    for (const Numbers& list : lists) {
      ids.insert(ids.end(), list.begin(), list.end());
      offsets.push_back(ids.size());
    }
    return frame_of(device, type, ids, offsets);
  }

  /// For each id, in how many of a set of lists it is.
  [[nodiscard]] std::map<std::uint64_t, std::uint32_t> counts(const Numbers& numbers) const {
    std::map<std::uint64_t, std::uint32_t> all;
    for (const std::uint64_t list : std::set(numbers.begin(), numbers.end())) {
      for (const std::uint64_t id : std::set(lists[list].begin(), lists[list].end())) ++all[id];
    }
    return all;
  }
};

/// Close together, far apart, and in clusters that are both; with the greatest id that the type has.
void for_each_kind(const std::function<void(const Plain&, Random&)>& f) {
  Random random(1);
  unsigned turn = 0;
  for (const Type type : {Type::u32, Type::u64, Type::i32}) {
    const std::uint64_t most = type == Type::u64 ? ~std::uint64_t{0} : type == Type::u32 ? ~0U : ~0U / 2;
    for (const int kind : {0, 1, 2}) {
      Numbers pool{0, kind == 0 ? 150'000 : most};
      while (pool.size() < 9000)
        pool.push_back(kind == 0   ? random.below(150'000)
                       : kind == 1 ? random.below(most)
                                   : random.below(3) * (most / 3) + random.below(4000));
      SCOPED_TRACE(std::string(type_name(type)) + " of kind " + std::to_string(kind));
      f(Plain::drawn(type, pool, ++turn % 2 == 0, random), random);
    }
  }
}

void expect_search(const Lists& lists, const Plain& plain, const std::vector<Numbers>& queries,
                   std::uint32_t k) {
  Numbers terms;
  Numbers offsets{0};
  Numbers best_ids;
  Numbers best_counts;
  for (const Numbers& query : queries) {
    terms.insert(terms.end(), query.begin(), query.end());
    offsets.push_back(terms.size());
    const auto counts = plain.counts(query);
    std::vector<std::pair<std::uint64_t, std::uint32_t>> ranked(counts.begin(), counts.end());
    std::ranges::stable_sort(ranked, std::greater(), [](auto entry) { return entry.second; });
    ranked.resize(k);
    for (const auto& [id, count] : ranked) {
      best_ids.push_back(id);
      best_counts.push_back(count);
    }
  }
  const Block ids(memory_of(lists.ids().device()), best_ids.size() * type_bytes(plain.type));
  std::vector<std::uint32_t> counts(best_ids.size());
  lists.search({terms, offsets}, k, ids.span(), counts);
  EXPECT_EQ(Numbers(counts.begin(), counts.end()), best_counts) << "k " << k;
  EXPECT_TRUE(same_bytes(ids.read(), array_from(plain.type, best_ids).bytes)) << "k " << k;
}

TEST_P(IdLists, DecodeOneOrMany) {
  for_each_kind([](const Plain& plain, Random& random) {
    const Bytes frame = plain.frame(device());
    EXPECT_TRUE(same_bytes(frame, plain.frame(Device::cpu)));
    const Lists lists(frame, {device()});
    ASSERT_EQ(lists.size(), plain.lists.size());
    Numbers numbers{0, 1, 2, 3, 4, 5};
    while (numbers.size() < 16) numbers.push_back(random.below(lists.size()));
    Numbers expected;
    for (const std::uint64_t list : numbers)
      expected.insert(expected.end(), plain.lists[list].begin(), plain.lists[list].end());
    EXPECT_EQ(numbers_of(lists.decode(numbers)), expected);
    EXPECT_EQ(numbers_of(lists.decode(7)), plain.lists[7]);
    EXPECT_EQ(numbers_of(lists.decode(11)), Numbers{});
  });
}

TEST_P(IdLists, SeekTheFirstIdAtOrPastAValue) {
  for_each_kind([](const Plain& plain, Random& random) {
    const Bytes frame = plain.frame(Device::cpu);
    std::vector<Lists::Seek> seeks;
    std::vector<Lists::Found> expected;
    for (int i = 0; i < 60; ++i) {
      const std::uint64_t number = random.below(plain.lists.size());
      const Numbers& list = plain.lists[number];
      const std::uint64_t id =
          list.empty() || i % 10 == 0 ? random.bits() : list[random.below(list.size())] + random.below(3) - 1;
      const auto found = std::ranges::lower_bound(list, id);
      seeks.push_back({number, id});
      expected.push_back(
          {static_cast<std::uint64_t>(found - list.begin()), found != list.end() ? *found : 0});
    }
    std::vector<Lists::Found> found(seeks.size());
    const Lists opened(frame, {device()});
    opened.seek(seeks, found);
    EXPECT_EQ(found, expected);
    EXPECT_EQ(opened.seek(0, 0), std::nullopt);
    EXPECT_EQ(opened.seek(1, 0), (Lists::Found{0, plain.lists[1][0]}));
  });
}

TEST_P(IdLists, Intersect) {
  for_each_kind([](const Plain& plain, Random&) {
    const Bytes frame = plain.frame(Device::cpu);
    const Lists lists(frame, {device()});
    for (const Numbers& numbers :
         {Numbers{2}, Numbers{2, 7}, Numbers{7, 10, 2, 7}, Numbers{9, 2}, Numbers{2, 0}}) {
      Numbers expected;
      for (const auto& [id, count] : plain.counts(numbers)) {
        if (count == std::set(numbers.begin(), numbers.end()).size()) expected.push_back(id);
      }
      EXPECT_EQ(numbers_of(lists.intersect(numbers)), expected);
    }
  });
}

TEST_P(IdLists, AreSearchedWhereIdsLieCloseOrFarApart) {
  for_each_kind([](const Plain& plain, Random& random) {
    const Bytes frame = plain.frame(Device::cpu);
    const std::array ks{1U, 10U, 300U, kMaxSearchResults};
    expect_search(Lists(frame, {device()}), plain, {{2, 5, 6, 7, 10, 2, 1}, {}, {0, 3, 8}},
                  ks[random.below(is_emulated() ? 3 : 4)]);
  });
}

TEST_P(IdLists, AreSearchedByQueriesOfManyLists) {
  for (const std::size_t count : {127, 128, 40'000}) {
    if (count > 128 && is_emulated()) continue;
    Plain plain{Type::u32};
    Numbers all;
    for (std::size_t i = 0; i < count; ++i) {
      plain.lists.push_back({i % 3, 7, 8 + i % 50, 100 + i});
      all.insert(all.end(), {i, i / 2});
    }
    const Bytes frame = plain.frame(Device::cpu);
    expect_search(Lists(frame, {device()}), plain, {all}, 60);
  }
}

TEST_P(IdLists, AreSearchedWhereOneIdLiesFarFromAllOthers) {
  Plain plain{Type::u64, {{}, {}, {}}};
  for (std::uint64_t i = 0; i < 30'000; ++i)
    plain.lists[i % 2].push_back((std::uint64_t{1} << 40) + i / 3 * 2 + i % 2 * i);
  plain.lists[2] = {0, ~std::uint64_t{0}};
  const Bytes frame = plain.frame(Device::cpu);
  expect_search(Lists(frame, {device()}), plain, {{0, 1}, {0, 1, 2}}, 10);
}

TEST_P(IdLists, CostLittleWhenTheyAreShort) {
  Random random(1);
  Numbers ids;
  Numbers offsets{0};
  while (offsets.size() <= (is_emulated() ? 20'000 : 1'000'000)) {
    for (std::uint64_t i = 0, count = random.below(4); i < count; ++i)
      ids.push_back(300 * i + random.below(300));
    offsets.push_back(ids.size());
  }
  const Bytes frame = frame_of(device(), Type::u32, ids, offsets);
  // An id has 10 bits, and a length 2.
  EXPECT_LT(8 * frame.size(), 11 * ids.size() + 3 * offsets.size());
  EXPECT_TRUE(std::ranges::equal(Lists(frame, {device()}).offsets(), offsets));
}

TEST_P(IdLists, TakeOffsetsAsArrowHasThem) {
  const Bytes frame = frame_of(device(), Type::i64, {9, 9, 4, 6, 1, 0}, {2, 4, 5}, Type::i32);
  EXPECT_TRUE(same_bytes(frame, frame_of(device(), Type::i64, {4, 6, 1}, {0, 2, 3})));
  EXPECT_EQ(
      Lists(compress_lists(Array(Type::u32, {0}).view(), Array(Type::i32, {1}).view()), {device()}).size(),
      0U);
  EXPECT_TRUE(holds_lists(frame));
  EXPECT_FALSE(holds_lists(encode(Array(Type::u8, {1}))));
  EXPECT_TRUE(fails_with(Status::not_a_frame, "holds lists", [&] { decompress(frame); }));
}

TEST_P(IdLists, NameWhatIsWrong) {
  const auto is_refused = [](const std::string& words, Type type, const Numbers& ids,
                             const Numbers& offsets) {
    return fails_with(Status::invalid_argument, words,
                      [&] { frame_of(device(), type, ids, offsets, Type::i64); });
  };
  EXPECT_TRUE(is_refused("list 2 is not sorted: 3 follows 4, at its position 2", Type::u32,
                         {5, 1, 4, 3, 9, 8}, {0, 1, 1, 4, 6}));
  EXPECT_TRUE(is_refused("list 1 has the negative id -1, at its position 0", Type::i32, {5, ~0U}, {0, 1, 2}));
  EXPECT_TRUE(is_refused("offset 2 is 1", Type::u32, {1, 2}, {0, 2, 1}));
  EXPECT_TRUE(is_refused("offset 1 is 3", Type::u32, {1, 2}, {0, 3}));
  EXPECT_TRUE(is_refused("offset 0 is -1", Type::u32, {1, 2}, {~std::uint64_t{0}, 2}));
  EXPECT_TRUE(is_refused("one more offset", Type::u32, {}, {}));
  EXPECT_TRUE(is_refused("and are u16", Type::u16, {1}, {0, 1}));

  const Bytes frame = frame_of(device(), Type::u32, {1, 2}, {0, 2});
  const Lists lists(frame, {device()});
  EXPECT_TRUE(fails_with(Status::invalid_argument, "list 1 is outside the frame's 1 lists",
                         [&] { static_cast<void>(lists.decode(1)); }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "k is 1 to 2048", [&] { lists.search({}, 0, {}, {}); }));
  EXPECT_EQ(status_of([&] { lists.search({Numbers{0}, Numbers{0, 1}}, 1, {}, {}); }),
            Status::buffer_too_small);
}

TEST_P(IdLists, RefuseAnyCutOrFlip) {
  const Bytes frame = frame_of(device(), Type::u32, {1, 2, 2, 70, 3}, {0, 4, 5});
  for (std::size_t i = 0; i < frame.size(); i += device() == Device::cpu ? 1 : 7) {
    EXPECT_NE(status_of([&] { Lists(std::span(frame).first(i), {device()}); }), Status::ok) << i;
    Bytes flipped = frame;
    flipped[i] ^= std::byte{1} << i % 8;
    EXPECT_NE(status_of([&] { Lists(flipped, {device()}); }), Status::ok) << i;
  }
}

/// Whether lists are sorted is not checked again, so calls on ones that are not must only be safe.
TEST_P(IdLists, SurviveForgery) {
  Random random(1);
  Numbers pool;
  while (pool.size() < 4000) pool.push_back(random.below(1 << 24));
  const Bytes frame = Plain::drawn(Type::u32, pool, false, random).frame(Device::cpu);
  std::uint64_t offsets_bytes = 0;
  std::memcpy(&offsets_bytes, &frame[8], 8);
  const auto ids_start = frame.begin() + 24 + static_cast<std::ptrdiff_t>(offsets_bytes);
  const Forger forger(Bytes(ids_start, frame.end()));
  unsigned opened = 0;
  for (int i = 0; i < (is_emulated() ? 25 : 300); ++i) {
    Bytes forged = forger.forge(random);
    forged.insert(forged.begin(), frame.begin(), ids_start);
    std::optional<Lists> lists;
    if (status_of([&] { lists.emplace(forged, Execution{device()}); }) != Status::ok) continue;
    ++opened;
    const Numbers terms{2, 7, 10};
    Bytes ids(40);
    std::vector<std::uint32_t> counts(10);
    lists->search({terms, Numbers{0, 3}}, 10, ids, counts);
    EXPECT_LE(lists->intersect(terms).spec.value_count(), 1500U);
    EXPECT_LT(lists->seek(2, pool[0]).value_or(Lists::Found{}).position, 3000U);
  }
  EXPECT_GT(opened, 0U);
}

}  // namespace
}  // namespace bitfold::test

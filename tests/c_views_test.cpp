// Views and lists through the C API.
#include <algorithm>
#include <cstring>

#include "bitfold/bitfold.h"
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(CViews);

template <class T>
std::vector<T> first_of(const Block& block, std::size_t count) {
  std::vector<T> values(count);
  std::memcpy(values.data(), block.read().data(), sizeof(T) * count);
  return values;
}

TEST_P(CViews, AnswerQueries) {
  const Block frame(memory(), encode(column(Type::i32, 3000, [](std::size_t i) { return i - 1000; })));
  bitfold_view* view = nullptr;
  ASSERT_EQ(bitfold_view_create(frame.data(), frame.size(), &view, nullptr), BITFOLD_OK);
  bitfold_filter filter{};
  filter.least = {BITFOLD_SIGNED, {.i64 = -3}};
  filter.most = {BITFOLD_REAL, {.f64 = 0.5}};
  std::uint64_t count = 0;
  bitfold_number number{};
  EXPECT_EQ(bitfold_view_count(view, &filter, &count, nullptr), BITFOLD_OK);
  EXPECT_EQ(count, 4U);
  EXPECT_EQ(bitfold_view_sum(view, &filter, &number, nullptr), BITFOLD_OK);
  EXPECT_TRUE(number.kind == BITFOLD_SIGNED && number.as.i64 == -6);
  EXPECT_EQ(bitfold_view_max(view, nullptr, &number, nullptr), BITFOLD_OK);
  EXPECT_EQ(number.as.i64, 1999);

  const Block bitmap(memory(), 376);
  EXPECT_EQ(bitfold_view_mask(view, &filter, bitmap.data(), bitmap.size(), &count, nullptr), BITFOLD_OK);
  filter = {};
  filter.mask = bitmap.data();
  filter.mask_bytes = bitmap.size();
  EXPECT_EQ(bitfold_view_min(view, &filter, &number, nullptr), BITFOLD_OK);
  EXPECT_EQ(number.as.i64, -3);
  const Block out(memory(), 32);
  bitfold_result result{out.data(), 31, 0, 0};
  EXPECT_EQ(bitfold_view_indices(view, &filter, &result, nullptr), BITFOLD_BUFFER_TOO_SMALL);
  result.capacity_bytes = result.bytes;
  EXPECT_EQ(bitfold_view_indices(view, &filter, &result, nullptr), BITFOLD_OK);
  const auto indices = first_of<std::uint64_t>(out, result.count);
  EXPECT_EQ(indices, (std::vector<std::uint64_t>{997, 998, 999, 1000}));

  const std::vector expected{-3, -2, -1, 0};
  std::vector<int> values(4);
  result = {values.data(), 16, 0, 0};
  EXPECT_EQ(bitfold_view_values(view, &filter, &result, nullptr), BITFOLD_OK);
  EXPECT_EQ(values, expected);
  EXPECT_EQ(bitfold_view_take(view, indices.data(), 4, out.data(), 16, nullptr), BITFOLD_OK);
  EXPECT_EQ(first_of<int>(out, 4), expected);
  EXPECT_EQ(bitfold_take(frame.data(), frame.size(), &indices[1], 1, out.data(), 4, nullptr), BITFOLD_OK);
  EXPECT_EQ(first_of<int>(out, 1).front(), -2);
  EXPECT_EQ(bitfold_view_count(nullptr, nullptr, &count, nullptr), BITFOLD_INVALID_ARGUMENT);
  bitfold_view_destroy(view);
}

TEST_P(CViews, ServeLists) {
  const std::vector<std::uint32_t> ids{1, 5, 9, 5, 9, 12};
  const std::vector<std::uint64_t> offsets{0, 3, 6};
  const std::vector<std::uint64_t> both{1, 0};
  const Block placed(memory(), std::as_bytes(std::span(ids)));
  const Block frame(memory(), 1000);
  bitfold_result result{frame.data(), frame.size(), 0, 0};
  ASSERT_EQ(bitfold_lists_compress(placed.data(), BITFOLD_U32, 6, offsets.data(), 2, &result, nullptr),
            BITFOLD_OK);
  bitfold_lists* lists = nullptr;
  ASSERT_EQ(bitfold_lists_open(frame.data(), result.bytes, &lists, nullptr), BITFOLD_OK);
  bitfold_type type = 0;
  std::uint64_t list_count = 0;
  const std::uint64_t* stored = nullptr;
  ASSERT_EQ(bitfold_lists_describe(lists, &type, &list_count, &stored), BITFOLD_OK);
  EXPECT_TRUE(type == BITFOLD_U32 && std::ranges::equal(std::span(stored, list_count + 1), offsets));

  std::vector<std::uint32_t> out(6);
  result = {out.data(), 24, 0, 0};
  EXPECT_EQ(bitfold_lists_decode(lists, both.data(), 2, &result, nullptr), BITFOLD_OK);
  EXPECT_EQ(out, (std::vector<std::uint32_t>{5, 9, 12, 1, 5, 9}));
  EXPECT_EQ(bitfold_lists_intersect(lists, both.data(), 2, &result, nullptr), BITFOLD_OK);
  EXPECT_EQ(result.count, 2U);
  const bitfold_seek seek{1, 10};
  bitfold_found found{};
  EXPECT_EQ(bitfold_lists_seek(lists, &seek, 1, &found, nullptr), BITFOLD_OK);
  EXPECT_TRUE(found.position == 2 && found.id == 12);
  const std::array<std::uint64_t, 2> query{0, 2};
  EXPECT_EQ(bitfold_lists_search(lists, both.data(), 2, query.data(), 1, 3, out.data(), &out[3], nullptr),
            BITFOLD_OK);
  EXPECT_EQ(out, (std::vector<std::uint32_t>{5, 9, 1, 2, 2, 1}));
  bitfold_lists_destroy(lists);
}

}  // namespace
}  // namespace bitfold::test

// Between a tile's canonical order and its strands. Highway includes this file once for each SIMD target.
#if defined(BITFOLD_CPU_SIMD_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_TRANSPOSE_INL
#undef BITFOLD_CPU_SIMD_TRANSPOSE_INL
#else
#define BITFOLD_CPU_SIMD_TRANSPOSE_INL
#endif

#include <hwy/highway.h>

#include "bitfold/engine/strands.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
/// A vector whose blocks of 16 bytes come from `at(first)`, `at(first + as many words)` and so on.
template <class Tag, class At>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, At at, std::size_t first) {
  if constexpr (hn::MaxLanes(tag) * sizeof(hn::TFromD<Tag>) == 16) {
    return hn::LoadU(tag, at(first));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, at, first + hn::MaxLanes(half)), load_blocks(half, at, first));
  }
}
#endif

/// Word i of all the strands is at place `order(i)`, which is as engine/tile.hpp asks.
template <bool FromStrands, class Word, class Order = InOrder>
HWY_NOINLINE void transpose(const Word* HWY_RESTRICT from, Word* HWY_RESTRICT to, Order order = {}) {
  constexpr bool kIsInOrder = std::is_same_v<Order, InOrder>;
  std::array<std::size_t, kLanes> starts;
  for (unsigned lane = 0; lane < kLanes; ++lane) starts[lane] = order(lane * kStrandValues);
  const auto at = [&](bool in_strands, std::size_t row, std::size_t column) {
    return in_strands || kIsInOrder ? row * kLanes + column
                                    : starts[row] + order(static_cast<unsigned>(column));
  };
#if HWY_TARGET != HWY_SCALAR
  // Each block of a vector turns a square of its own. Other orders keep no more than a block together.
  constexpr std::size_t kSide = 16 / sizeof(Word);
  const hn::CappedTag<Word, FromStrands && !kIsInOrder ? kSide : 16> tag;
  for (std::size_t column = 0; column < kLanes; column += kSide) {
    for (std::size_t row = 0; row < kRows; row += hn::MaxLanes(tag)) {
      const auto in = [&](std::size_t i) HWY_ATTR {
        return load_blocks(
            tag, [&](std::size_t its_row) { return from + at(FromStrands, its_row, column); }, row + i);
      };
      const auto zip = [&](auto even, auto odd, std::size_t i) HWY_ATTR {
        hn::StoreU(hn::InterleaveLower(tag, even, odd), tag, to + at(!FromStrands, column + i, row));
        hn::StoreU(hn::InterleaveUpper(tag, even, odd), tag, to + at(!FromStrands, column + i + 1, row));
      };
      if constexpr (kSide == 4) {
        const hn::Vec<decltype(tag)> rows[]{in(0), in(1), in(2), in(3)};
        zip(hn::InterleaveLower(tag, rows[0], rows[2]), hn::InterleaveLower(tag, rows[1], rows[3]), 0);
        zip(hn::InterleaveUpper(tag, rows[0], rows[2]), hn::InterleaveUpper(tag, rows[1], rows[3]), 2);
      } else {
        zip(in(0), in(1), 0);
      }
    }
  }
#else
  for (std::size_t column = 0; column < kLanes; ++column) {
    for (std::size_t row = 0; row < kRows; ++row)
      to[at(!FromStrands, column, row)] = from[at(FromStrands, row, column)];
  }
#endif
}

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

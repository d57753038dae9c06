// Moves words as a set of places says; engine/tile.hpp has the contracts. Highway includes this file once for
// each SIMD target.
#if defined(BITFOLD_CPU_SIMD_MOVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_MOVES_INL
#undef BITFOLD_CPU_SIMD_MOVES_INL
#else
#define BITFOLD_CPU_SIMD_MOVES_INL
#endif

#include <hwy/highway.h>

#include "cpu/lane_sets.hpp"
#include "cpu/simd_warp-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
class SimdMoves {
 public:
  /// A word for each row, with a bit for each lane.
  using Bitmap = HostWarp::Words;

  static HWY_INLINE void fill(Word* words, const Bitmap& gaps, Word before) {
    for (std::size_t row = 0; row < kRows; ++row, words += kLanes) {
      if (gaps[row] != 0) {
        for (std::size_t first = 0; first < kLanes; first += kStep) {
          const auto kept = all(~gaps[row] >> first) & ((all(2) << hn::Iota(Index(), 0)) - all(1));
          // A float's exponent is the place of the highest bit, which here is the nearest word that stays.
          const auto nearest =
              hn::ShiftRight<23>(hn::BitCast(Index(), hn::ConvertTo(hn::Rebind<float, Tag>(), kept))) -
              all(127);
          const auto moved = pick(Tag(), words + first, nearest & all(kStep - 1));
          const auto none =
              hn::RebindMask(Tag(), widened(Tag(), kept) == hn::Zero(hn::RebindToSigned<Tag>()));
          // Not from the result, or each vector would wait for the last.
          const std::uint32_t own = ~gaps[row] >> first & low_ones(kStep);
          const Word last = words[first + bit_length(own / 2)];
          hn::Store(hn::IfThenElse(none, hn::Set(Tag(), before), moved), Tag(), words + first);
          // A branch here would often be mispredicted.
          const Word stays = own == 0 ? ~Word{0} : 0;
          before = (before & stays) | (last & ~stays);
        }
      } else {
        before = words[kLanes - 1];
      }
    }
  }

  /// From the back, so that no word is overwritten before its last use.
  static HWY_INLINE void spread(Word* words, const Bitmap& ends) {
    const hn::CappedTag<Word, kTableLanes> tag;
    constexpr std::size_t kWords = hn::MaxLanes(tag);
    const Word* from = words + HostWarp::sum(Masks<HostTile<Word>>::counts(ends));
    for (std::size_t row = kRows; row-- > 0;) {
      const std::uint32_t lanes = ends[row];
#pragma GCC unroll 8
      for (std::size_t done = kWords; done <= kLanes; done += kWords) {
        const std::uint32_t own = lanes >> (kLanes - done) & low_ones(kWords);
        from -= hwy::PopCount(own);
        hn::Store(pick(tag, from, kRanks[own]), tag, words + (row + 1) * kLanes - done);
      }
    }
  }

  /// Returns how many stay.
  static HWY_INLINE std::size_t keep(Word* words, const Bitmap& kept) {
    Word* out = words;
    SimdWarp::each_of(SimdWarp::ballot([&](unsigned row) { return kept[row] != 0; }),
                      [&](std::size_t row)
                          HWY_ATTR { out = compress(words + row * kLanes, kept[row], out); });
    return static_cast<std::size_t>(out - words);
  }

  /// Calls f(its number in the list, place) for the places of a mask. They are gathered first, a place of
  /// each lane at a time, so that only two loops are mispredicted.
  template <class F>
  static HWY_INLINE void each_listed(HostWarp::Words mask, HostWarp::Words numbers, F f) {
    std::uint32_t pairs[kTileValues + kLanes];
    std::uint32_t* end = pairs;
    while (const std::uint32_t lanes = SimdWarp::ballot([&](unsigned lane) { return mask[lane] != 0; })) {
      const auto next = HostWarp::lanes([&](unsigned lane) {
        return numbers[lane]++ << 16 | lowest_one_in_lane(mask[lane]) * kLanes | lane;
      });
      end = compress(next.data(), lanes, end);
      HostWarp::each([&](unsigned lane) { mask[lane] &= mask[lane] - 1; });
    }
#pragma GCC unroll 2
    for (const std::uint32_t* pair = pairs; pair < end; ++pair) f(*pair >> 16, *pair & 0xFFFF);
  }

 private:
  using Tag = hn::CappedTag<Word, 16>;
  using Index = hn::Rebind<std::int32_t, Tag>;
  static constexpr unsigned kStep = hn::MaxLanes(Tag());

  static HWY_INLINE auto all(std::uint32_t value) {
    return hn::Set(Index(), static_cast<std::int32_t>(value));
  }

  /// Copies some lanes of a row, and returns their end. It may write as much as the whole row.
  template <class T>
  static HWY_INLINE T* compress(const T* row, std::uint32_t lanes, T* out) {
    const hn::CappedTag<T, kTableLanes> tag;
#pragma GCC unroll 8
    for (unsigned first = 0; first < kLanes; first += hn::MaxLanes(tag)) {
      const std::uint32_t own = lanes >> first & low_ones(hn::MaxLanes(tag));
      hn::StoreU(pick(tag, row + first, kMembers[own]), tag, out);
      out += hwy::PopCount(own);
    }
    return out;
  }

  /// To lanes as wide as those of `d`.
  template <class D, class Narrow>
  static HWY_INLINE auto widened(D /*d*/, Narrow v) {
    if constexpr (sizeof(hn::TFromD<D>) == 8) {
      return hn::PromoteTo(hn::RebindToSigned<D>(), v);
    } else {
      return v;
    }
  }
  template <class D>
  static HWY_INLINE auto pick(D d, const hn::TFromD<D>* from, hn::Vec<hn::Rebind<std::int32_t, D>> sources) {
    return hn::TableLookupLanes(hn::LoadU(d, from), hn::IndicesFromVec(d, widened(d, sources)));
  }
  template <class D>
  static HWY_INLINE auto pick(D d, const hn::TFromD<D>* from, const LaneSources& sources) {
    const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, D>(), sources.data());
    return pick(d, from, hn::PromoteTo(hn::Rebind<std::int32_t, D>(), bytes));
  }
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

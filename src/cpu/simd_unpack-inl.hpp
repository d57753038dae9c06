// Reads the payload of `groups`. Highway includes this file once for each SIMD target.
//
// Half a group of up to 32 bits a word lies within 16 bytes. So one byte shuffle and one shift, from a table
// for the group's code, bring each of its words to a lane.
#if defined(BITFOLD_CPU_SIMD_UNPACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_UNPACK_INL
#undef BITFOLD_CPU_SIMD_UNPACK_INL
#else
#define BITFOLD_CPU_SIMD_UNPACK_INL
#endif

#include <hwy/highway.h>

#include <array>

#include "cpu/group_places.hpp"
#include "cpu/lookahead.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
class SimdUnpacker {
 public:
  static HWY_NOINLINE void unpack(Word* words, TileShape shape, const std::uint8_t* codes,
                                  [[maybe_unused]] unsigned widest, const std::byte* in,
                                  [[maybe_unused]] Lookahead& lookahead) {
#if HWY_TARGET != HWY_SCALAR
    if (widest <= GroupReading::kShortWidth) return unpack_by_table<true>(words, shape, codes, in, lookahead);
    if (widest <= 32) return unpack_by_table<false>(words, shape, codes, in, lookahead);
#endif
    unpack_singly(words, shape, codes, in);
  }

 private:
#if HWY_TARGET != HWY_SCALAR
  using Tag = hn::CappedTag<std::uint32_t, kGroupValues>;
  using HalfTag = hn::FixedTag<std::uint32_t, kHalfGroupValues>;
  using Vector = hn::Vec<Tag>;
  static constexpr unsigned kStep = hn::MaxLanes(Tag{});

  template <bool IsShort>
  static HWY_INLINE void unpack_by_table(Word* words, TileShape shape, const std::uint8_t* codes,
                                         const std::byte* in, Lookahead& lookahead) {
    constexpr unsigned kBatchGroups = kLanes / kHalfGroupValues;
    const GroupReadings& readings = group_readings();
    const std::size_t distance = half_distance(shape);
    const std::size_t stride = first_word(shape, 1);
    for (unsigned batch = 0; batch < kTileGroups; batch += kBatchGroups) {
      if (batch % (kTileGroups / 2) == 0) lookahead.fetch_share();
      Word* first = words + first_word(shape, batch);
#pragma GCC unroll 4
      for (unsigned i = 0; i < kBatchGroups; ++i, first += stride) {
        const GroupReading& reading = readings[codes[batch + i]];
        for (unsigned lane = 0; lane < kGroupValues; lane += kStep)
          store_halves(Tag{}, read<IsShort>(reading, lane, in), first + lane / kHalfGroupValues * distance,
                       distance);
        in += reading.width;
      }
    }
  }

  /// The words of a group from `lane` on.
  template <bool IsShort>
  static HWY_INLINE Vector read(const GroupReading& reading, unsigned lane, const std::byte* in) {
    const auto row = [lane](const GroupReading::Row& from)
                         HWY_ATTR { return hn::Load(Tag{}, from.data() + lane); };
    Vector bits;
    if constexpr (IsShort) {
      bits = hn::TableLookupBytes(load_block(Tag{}, in), row(reading.group_bytes)) >> row(reading.shifts);
    } else {
      // A word may reach into a fifth byte.
      const std::size_t second_half = reading.width / 2;
      const std::byte* from = in + lane / kHalfGroupValues * second_half;
      const Vector bytes = row(reading.half_bytes);
      const Vector shifts = row(reading.shifts);
      bits = hn::TableLookupBytes(load_halves(Tag{}, from, second_half), bytes) >> shifts |
             hn::TableLookupBytes(load_halves(Tag{}, from + 1, second_half), bytes)
                 << (hn::Set(Tag{}, 8) - shifts);
    }
    return (bits & hn::Set(Tag{}, reading.field)) - hn::Set(Tag{}, reading.bias);
  }

  /// The same 16 bytes in each block.
  template <class D>
  static HWY_INLINE hn::Vec<D> load_block(D d, const std::byte* in) {
    return hn::BitCast(
        d, hn::LoadDup128(hn::Repartition<std::uint8_t, D>{}, reinterpret_cast<const std::uint8_t*>(in)));
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> load_halves(D d, const std::byte* in, std::size_t distance) {
    if constexpr (kStep == kGroupValues) {
      return hn::Combine(d, load_block(hn::Half<D>{}, in + distance), load_block(hn::Half<D>{}, in));
    } else {
      return load_block(d, in);
    }
  }

  template <class D>
  static HWY_INLINE void store_halves(D, hn::Vec<D> v, Word* first, std::size_t distance) {
    if constexpr (kStep == kGroupValues) {
      store_half(hn::LowerHalf(v), first);
      store_half(hn::UpperHalf(hn::Half<D>{}, v), first + distance);
    } else {
      store_half(v, first);
    }
  }

  template <class Half>
  static HWY_INLINE void store_half(Half half, Word* out) {
    if constexpr (sizeof(Word) == 4) {
      hn::Store(half, HalfTag{}, out);
    } else {
      const hn::CappedTag<std::make_signed_t<Word>, kHalfGroupValues> wide;
      const auto narrow = hn::BitCast(hn::RebindToSigned<hn::DFromV<Half>>{}, half);
      auto* to = reinterpret_cast<std::make_signed_t<Word>*>(out);
      if constexpr (hn::MaxLanes(wide) == kHalfGroupValues) {
        hn::Store(hn::PromoteTo(wide, narrow), wide, to);
      } else {
        const hn::Rebind<std::int32_t, decltype(wide)> pair;
        hn::Store(hn::PromoteTo(wide, hn::LowerHalf(pair, narrow)), wide, to);
        hn::Store(hn::PromoteTo(wide, hn::UpperHalf(pair, narrow)), wide, to + 2);
      }
    }
  }
#endif

  static HWY_INLINE void unpack_singly(Word* HWY_RESTRICT words, TileShape shape, const std::uint8_t* codes,
                                       const std::byte* in) {
    const unsigned distance = half_distance(shape);
    for (unsigned group = 0; group < kTileGroups; ++group) {
      const unsigned width = group_width(codes[group]);
      const Word bias = group_bias<Word>(codes[group]);
      Word* first = words + first_word(shape, group);
      const auto get = [in](unsigned bit, unsigned count) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, in + bit / 8, 8);
        return bits >> bit % 8 & ((std::uint64_t{1} << count) - 1);
      };
      const auto put = [&](unsigned i, std::uint64_t bits) {
        first[i % 4 + i / 4 * distance] = static_cast<Word>(bits) - bias;
      };
      if (sizeof(Word) == 4 || width <= kMostFieldBits) {
        for (unsigned i = 0; i < kGroupValues; ++i) put(i, get(i * width, width));
      } else {
        for (unsigned i = 0; i < kGroupValues; ++i)
          put(i, get(i * width, 32) | get(i * width + 32, width - 32) << 32);
      }
      in += width;
    }
  }
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

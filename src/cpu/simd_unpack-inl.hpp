// Reads `groups` and bit strings. Highway includes this file once for each SIMD target.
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

#include <algorithm>
#include <array>

#include "bitfold/engine/host_tile.hpp"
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
                                  [[maybe_unused]] Lookahead<Word>& lookahead) {
#if HWY_TARGET != HWY_SCALAR
    if (widest <= GroupReading::kShortWidth) return unpack_by_table<true>(words, shape, codes, in, lookahead);
    if (widest <= 32) return unpack_by_table<false>(words, shape, codes, in, lookahead);
    if constexpr (sizeof(Word) == 8) unpack_wide(words, shape, codes, in, lookahead);
#else
    unpack_singly(words, shape, codes, in);
#endif
  }

#if HWY_TARGET != HWY_SCALAR
  /// A `BitString` is the groups of a line, with one width and no bias.
  static HWY_NOINLINE void unpack_string(Word* HWY_RESTRICT words, unsigned count, unsigned width,
                                         const std::byte* in) {
    if constexpr (sizeof(Word) == 4) {
      GroupReading reading = group_readings()[width > 0 ? width + 1 : 0];
      reading.bias = 0;
      for (std::size_t i = 0; i < count; i += 2 * kGroupValues, in += std::size_t{2} * width)
        unpack_pair<false>(Tag{}, reading, reading, in, words + i, kHalfGroupValues, true);
    } else {
      for (std::size_t i = 0; i < count; i += kGroupValues, in += width)
        unpack_group(in, width, 0, words + i, kHalfGroupValues);
    }
    std::fill(words + count, words + kTileValues, 0);
  }
#endif

 private:
#if HWY_TARGET != HWY_SCALAR
  using Tag = hn::CappedTag<std::uint32_t, kGroupValues>;
  using Vector = hn::Vec<Tag>;

  template <bool IsShort>
  static HWY_INLINE void unpack_by_table(Word* words, TileShape shape, const std::uint8_t* codes,
                                         const std::byte* in, Lookahead<Word>& lookahead) {
    constexpr unsigned kBatchGroups = kLanes / kHalfGroupValues;
    const GroupReadings& readings = group_readings();
    const auto unpack_all = [&](auto is_line) HWY_ATTR {
      const std::size_t distance = is_line ? kHalfGroupValues : shape.sides().x;
      for (unsigned batch = 0; batch < kTileGroups; batch += kBatchGroups) {
        if (batch % (kTileGroups / 2) == 0) lookahead.fetch_share();
        Word* first = words + (is_line ? batch * kGroupValues : first_word(shape, batch));
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kBatchGroups; i += 2) {
          const GroupReading& a = readings[codes[batch + i]];
          const GroupReading& b = readings[codes[batch + i + 1]];
          Word* at = first + i * (is_line ? kGroupValues : kHalfGroupValues);
          unpack_pair<IsShort>(Tag{}, a, b, in, at, distance, is_line);
          in += a.width + b.width;
        }
      }
    };
    shape.is_line() ? unpack_all(std::true_type{}) : unpack_all(std::false_type{});
  }

  /// Two groups make whole vectors of two lines, which halves the stores.
  template <bool IsShort, class D>
  static HWY_INLINE void unpack_pair(D d, const GroupReading& a, const GroupReading& b, const std::byte* in,
                                     Word* first, std::size_t distance, bool is_line) {
    if constexpr (hn::MaxLanes(d) == kGroupValues) {
      const hn::Vec<D> left = read<IsShort>(a, 0, in);
      const hn::Vec<D> right = read<IsShort>(b, 0, in + a.width);
      if (is_line) {
        store(d, left, first);
        store(d, right, first + kGroupValues);
      } else {
        store(d, hn::ConcatLowerLower(d, right, left), first);
        store(d, hn::ConcatUpperUpper(d, right, left), first + distance);
      }
    } else {
      Word* second = first + (is_line ? kGroupValues : kHalfGroupValues);
      store(d, read<IsShort>(a, 0, in), first);
      store(d, read<IsShort>(a, kHalfGroupValues, in), first + distance);
      store(d, read<IsShort>(b, 0, in + a.width), second);
      store(d, read<IsShort>(b, kHalfGroupValues, in + a.width), second + distance);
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
    if constexpr (hn::MaxLanes(d) == kGroupValues) {
      return hn::Combine(d, load_block(hn::Half<D>{}, in + distance), load_block(hn::Half<D>{}, in));
    } else {
      return load_block(d, in);
    }
  }

  /// Extends the sign into 64-bit words.
  template <class D>
  static HWY_INLINE void store(D d, hn::Vec<D> v, Word* out) {
    if constexpr (sizeof(Word) == 4) {
      hn::Store(v, d, out);
    } else if constexpr (hn::MaxLanes(d) > hn::MaxLanes(hn::ScalableTag<Word>{})) {
      const hn::Half<D> half;
      store(half, hn::LowerHalf(half, v), out);
      store(half, hn::UpperHalf(half, v), out + hn::MaxLanes(half));
    } else {
      const hn::Rebind<std::int64_t, D> wide;
      hn::Store(hn::PromoteTo(wide, hn::BitCast(hn::RebindToSigned<D>{}, v)), wide,
                reinterpret_cast<std::int64_t*>(out));
    }
  }

  static HWY_INLINE void unpack_wide(Word* words, TileShape shape, const std::uint8_t* codes,
                                     const std::byte* in, Lookahead<Word>& lookahead) {
    const std::size_t distance = half_distance(shape);
    for (unsigned group = 0; group < kTileGroups; ++group) {
      if (group % (kTileGroups / 4) == 0) lookahead.fetch_share();
      const unsigned width = group_width(codes[group]);
      unpack_group(in, width, group_bias<Word>(codes[group]), words + first_word(shape, group), distance);
      in += width;
    }
  }

  /// The words of a vector start within as many bytes as it has, so moving its lanes of 32 bits finds them.
  static HWY_INLINE void unpack_group(const std::byte* in, unsigned width, Word bias, Word* first,
                                      std::size_t distance) {
    const hn::CappedTag<std::uint64_t, kHalfGroupValues> wide;
    const hn::Repartition<std::uint32_t, decltype(wide)> halves;
    const hn::Repartition<std::uint8_t, decltype(wide)> bytes;
    const auto counted = hn::Iota(halves, 0);
    const auto offsets = hn::ShiftRight<1>(counted) * hn::Set(halves, width);
    const auto field = hn::Set(wide, width > 0 ? ~std::uint64_t{0} >> (64 - width) : 0);
#pragma GCC unroll 4
    for (unsigned i = 0; i < kGroupValues; i += hn::MaxLanes(wide)) {
      const auto starts = offsets + hn::Set(halves, i * width % 8);
      const auto sources =
          hn::IndicesFromVec(halves, hn::ShiftRight<5>(starts) + (counted & hn::Set(halves, 1)));
      const auto from = [&](unsigned byte) HWY_ATTR {
        const auto loaded =
            hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(in) + i * width / 8 + byte);
        return hn::BitCast(wide, hn::TableLookupLanes(hn::BitCast(halves, loaded), sources));
      };
      const auto shifts = hn::BitCast(wide, starts) & hn::Set(wide, 31);
      const auto bits = from(0) >> shifts | from(4) << (hn::Set(wide, 32) - shifts);
      hn::Store((bits & field) - hn::Set(wide, bias), wide,
                first + i % kHalfGroupValues + i / kHalfGroupValues * distance);
    }
  }
#else
  static HWY_INLINE void unpack_singly(Word* HWY_RESTRICT words, TileShape shape, const std::uint8_t* codes,
                                       const std::byte* in) {
    const unsigned distance = half_distance(shape);
    const auto* payload = reinterpret_cast<const std::uint32_t*>(in);
    for (unsigned group = 0, bit = 0; group < kTileGroups; ++group) {
      const unsigned width = group_width(codes[group]);
      const Word bias = group_bias<Word>(codes[group]);
      Word* first = words + first_word(shape, group);
      for (unsigned i = 0; i < kGroupValues; ++i, bit += width)
        first[i % 4 + i / 4 * distance] = Record<HostWarp>::get_word<Word>(payload, bit, width) - bias;
    }
  }
#endif
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

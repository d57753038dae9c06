// Writes `groups` and bit strings. Highway includes this file once for each SIMD target.
//
// Each 64-bit SIMD lane squeezes a group of its own, with no work across lanes. Where every word fits in 16
// bits, as nearly all residuals do, a group is two such lanes of "shorts"; up to 32 bits it is four lanes of
// "longs".
#if defined(BITFOLD_CPU_SIMD_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_PACK_INL
#undef BITFOLD_CPU_SIMD_PACK_INL
#else
#define BITFOLD_CPU_SIMD_PACK_INL
#endif

#include <hwy/highway.h>

#include <array>

#include "bitfold/engine/host_tile.hpp"
#include "cpu/group_places.hpp"
#include "cpu/lookahead.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
class SimdPacker {
 public:
  HWY_NOINLINE HostWarp::Words find_codes(const Word* HWY_RESTRICT words, TileShape shape,
                                          Lookahead<Word>& lookahead) {
    // A few words mostly show that the narrower forms are not worth making.
    Word sample = 0;
    for (unsigned i = kTileValues / 2; i < kTileValues / 2 + kGroupValues; ++i)
      sample |= words[i] ^ words[i] * 2;
    alignas(64) std::array<std::uint8_t, kTileGroups> codes;
    const bool is_short = sample >> kShortWidth == 0 && narrow(words, shorts_);
    lookahead.fetch_share();
    if (is_short) {
      find_short_codes(shape, codes.data());
    } else if (sizeof(Word) == 4 || (std::uint64_t{sample} >> 32 == 0 && narrow(words, longs_.data()))) {
      find_long_codes(longs(words), shape, codes.data());
    } else {
      find_wide_codes(words, shape, codes.data());
    }
    return std::bit_cast<HostWarp::Words>(codes);
  }

  /// Follows `find_codes` on the same words.
  HWY_NOINLINE void pack(const Word* words, TileShape shape, const std::uint8_t* codes, unsigned widest,
                         std::byte* out, Lookahead<Word>& lookahead) {
    if (widest <= kShortWidth) {
      squeeze_short(shape, codes);
      lookahead.fetch_share();
      place<1>(out);
    } else if (sizeof(Word) == 4 || widest <= 32) {
      squeeze_long(longs(words), shape, codes);
      lookahead.fetch_share();
      place<2>(out);
    } else if constexpr (sizeof(Word) == 8) {
      pack_wide(words, shape, codes, out, lookahead);
    }
  }

  /// A `BitString` is the groups of a line, with one width and no bias.
  static HWY_NOINLINE void pack_string(const Word* HWY_RESTRICT words, unsigned count, unsigned width,
                                       std::uint32_t* HWY_RESTRICT out) {
    auto* bytes = reinterpret_cast<std::byte*>(out);
    for (std::size_t i = 0; i < count; i += kGroupValues, bytes += width)
      pack_group(words + i, kHalfGroupValues, width, 0, bytes);
    if (const unsigned last_bits = count * width % 32) out[count * width / 32] &= low_ones(last_bits);
  }

 private:
  static constexpr unsigned kShortWidth = 16;
  /// No more lanes than the shortest line has groups.
  using Tag = hn::CappedTag<std::uint64_t, kLanes / kHalfGroupValues>;
  using Vector = hn::Vec<Tag>;
  static constexpr unsigned kStep = hn::MaxLanes(Tag{});
  static constexpr std::uint64_t kLowHalf = 0xFFFFFFFF;

  /// 128 bits in each lane.
  struct Wide {
    Vector low, high;
  };

  static HWY_INLINE Vector all(std::uint64_t value) { return hn::Set(Tag{}, value); }
  template <class D, class T>
  static HWY_INLINE hn::Vec<D> widened(D d, const T* from) {
    if constexpr (sizeof(T) == 8) {
      return hn::Load(d, from);
    } else {
      return hn::PromoteTo(d, hn::Load(hn::Rebind<T, D>{}, from));
    }
  }
  static HWY_INLINE Vector in_both_halves(Vector v) { return v | hn::ShiftLeft<32>(v); }

  /// Returns whether all words fit.
  template <class Narrow>
  static HWY_INLINE bool narrow(const Word* HWY_RESTRICT words, Narrow* HWY_RESTRICT out) {
    // Once this is added, exactly the words that fit have no higher bits.
    constexpr Word kBias = Word{1} << (kBitsOf<Narrow> - 1);
    Word biased = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < kTileValues; ++i) {
      out[i] = static_cast<Narrow>(words[i]);
      biased |= words[i] + kBias;
    }
    return static_cast<Narrow>(biased) == biased;
  }
  HWY_INLINE const void* longs(const Word* words) const {
    return sizeof(Word) == 4 ? static_cast<const void*>(words) : longs_.data();
  }

  /// The two halves of each group.
  HWY_INLINE Wide load_shorts(TileShape shape, unsigned group) const {
    const auto* first = reinterpret_cast<const std::uint64_t*>(shorts_ + first_word(shape, group));
    Wide halves;
    if (shape.is_line()) {
      hn::LoadInterleaved2(Tag{}, first, halves.low, halves.high);
    } else {
      halves = {hn::Load(Tag{}, first), hn::Load(Tag{}, first + shape.sides().x / 4)};
    }
    return halves;
  }

  /// The four pairs of words of each group.
  static HWY_INLINE void load_pairs(const void* longs, TileShape shape, unsigned group, Wide& first,
                                    Wide& second) {
    const auto* pairs = static_cast<const std::uint64_t*>(longs) + first_word(shape, group) / 2;
    if (shape.is_line()) {
      hn::LoadInterleaved4(Tag{}, pairs, first.low, first.high, second.low, second.high);
    } else {
      hn::LoadInterleaved2(Tag{}, pairs, first.low, first.high);
      hn::LoadInterleaved2(Tag{}, pairs + shape.sides().x / 2, second.low, second.high);
    }
  }

  /// The bit length of a number below 2^24. Every SIMD target can find a float's exponent.
  static HWY_INLINE unsigned exponent_length(std::uint32_t number) {
    return (bits_as<std::uint32_t>(static_cast<float>(static_cast<std::int32_t>(number))) >> 23) - 126;
  }

  HWY_INLINE void find_short_codes(TileShape shape, std::uint8_t* HWY_RESTRICT codes) {
    alignas(64) std::uint64_t summaries[kTileGroups];
    for (unsigned group = 0; group < kTileGroups; group += kStep) {
      const auto [a, b] = load_shorts(shape, group);
      // Doubling carries a short's sign into the next one.
      const Vector keep = all(0xFFFEFFFEFFFEFFFE);
      hn::Store(summary(a | b, (a ^ ((a + a) & keep)) | (b ^ ((b + b) & keep))), Tag{}, summaries + group);
    }
    const auto or_of_shorts = [](std::uint32_t two) { return (two | two >> 16) & 0xFFFF; };
    for (unsigned group = 0; group < kTileGroups; ++group) {
      const std::uint32_t any = or_of_shorts(static_cast<std::uint32_t>(summaries[group]));
      const std::uint32_t spread = or_of_shorts(static_cast<std::uint32_t>(summaries[group] >> 32));
      codes[group] = static_cast<std::uint8_t>(group_code(any, exponent_length(spread)));
    }
  }

  static HWY_INLINE void find_long_codes(const void* longs, TileShape shape,
                                         std::uint8_t* HWY_RESTRICT codes) {
    alignas(64) std::uint64_t summaries[kTileGroups];
    const auto spread_of = [](Vector pair)
                               HWY_ATTR { return pair ^ ((pair + pair) & all(0xFFFFFFFEFFFFFFFE)); };
    for (unsigned group = 0; group < kTileGroups; group += kStep) {
      Wide a, b;
      load_pairs(longs, shape, group, a, b);
      hn::Store(summary(a.low | a.high | b.low | b.high,
                        spread_of(a.low) | spread_of(a.high) | spread_of(b.low) | spread_of(b.high)),
                Tag{}, summaries + group);
    }
    for (unsigned group = 0; group < kTileGroups; ++group) {
      const auto spread = static_cast<std::uint32_t>(summaries[group] >> 32);
      const unsigned dropped = spread >> 16 != 0 ? 16 : 0;
      codes[group] = static_cast<std::uint8_t>(group_code(static_cast<std::uint32_t>(summaries[group]),
                                                          exponent_length(spread >> dropped) + dropped));
    }
  }

  /// The OR of both halves of `any` in the low half of a lane, and that of `spread` in the high half.
  static HWY_INLINE Vector summary(Vector any, Vector spread) {
    return ((any | hn::ShiftRight<32>(any)) & all(kLowHalf)) |
           hn::AndNot(all(kLowHalf), in_both_halves(spread));
  }

  static HWY_INLINE void find_wide_codes(const Word* HWY_RESTRICT words, TileShape shape,
                                         std::uint8_t* HWY_RESTRICT codes) {
    // Of each half of a group.
    alignas(64) Word any[2 * kTileGroups];
    alignas(64) Word spread[2 * kTileGroups];
    for (std::size_t half = 0; half < 2 * kTileGroups; ++half) {
      const Word* four = words + kHalfGroupValues * half;
      any[half] = four[0] | four[1] | four[2] | four[3];
      spread[half] = (four[0] ^ four[0] * 2) | (four[1] ^ four[1] * 2) | (four[2] ^ four[2] * 2) |
                     (four[3] ^ four[3] * 2);
    }
    const unsigned distance = half_distance(shape) / kHalfGroupValues;
    for (unsigned group = 0; group < kTileGroups; ++group) {
      const unsigned half = first_word(shape, group) / kHalfGroupValues;
      codes[group] = static_cast<std::uint8_t>(
          group_code(any[half] | any[half + distance], bit_length(spread[half] | spread[half + distance])));
    }
  }

  HWY_INLINE void expand_codes(const std::uint8_t* HWY_RESTRICT codes) {
    for (unsigned group = 0; group < kTileGroups; ++group) {
      widths_[group] = group_width(codes[group]);
      biases_[group] = group_bias<std::uint32_t>(codes[group]);
    }
  }

  /// `b` after the `2 * half_bits` bits of `a`. No target promises what one shift by 64 gives.
  static HWY_INLINE Wide joined(Vector a, Vector b, Vector half_bits) {
    const Vector rest = all(32) - half_bits;
    return {a | b << half_bits << half_bits, b >> rest >> rest};
  }

  /// Keeps each lane's 16 bytes together. Those of even lanes go first, which needs no moves between blocks.
  static HWY_INLINE void store(Wide bits, std::uint64_t* to) {
#if HWY_TARGET == HWY_SCALAR
    hn::StoreInterleaved2(bits.low, bits.high, Tag{}, to);
#else
    hn::Store(hn::InterleaveLower(Tag{}, bits.low, bits.high), Tag{}, to);
    hn::Store(hn::InterleaveUpper(Tag{}, bits.low, bits.high), Tag{}, to + kStep);
#endif
  }

  /// Copies the squeezed parts of each group to the payload. Each overwrites what the last had to spare.
  template <unsigned Parts>
  HWY_INLINE void place(std::byte* out) const {
    for (std::size_t first = 0; first < kTileGroups; first += kStep) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kStep; ++lane) {
        const std::size_t at = 2 * first + lane % 2 * kStep + lane / 2 * 2;
        const std::size_t width = widths_[first + lane];
        std::memcpy(out, squeezed_[0] + at, 16);
        if constexpr (Parts == 2) std::memcpy(out + width / 2, squeezed_[1] + at, 16);
        out += width;
      }
    }
  }

  HWY_INLINE void squeeze_short(TileShape shape, const std::uint8_t* codes) {
    expand_codes(codes);
    for (unsigned group = 0; group < kTileGroups; group += kStep) {
      const Vector width = widened(Tag{}, widths_ + group);
      const Vector pair_width = width + width;
      const Vector bias = in_both_halves(widened(Tag{}, biases_ + group));
      const Vector field = (all(0x100000001) << width) - all(0x100000001);
      const auto squeeze = [&](Vector four) HWY_ATTR {
        // In the bits that are kept, XOR is the same as adding the bias.
        const Vector pairs = ((four ^ bias) & field) | ((hn::ShiftRight<16>(four) ^ bias) & field) << width;
        return (pairs & all(kLowHalf)) | hn::ShiftRight<32>(pairs) << pair_width;
      };
      const auto [a, b] = load_shorts(shape, group);
      store(joined(squeeze(a), squeeze(b), pair_width), squeezed_[0] + 2 * std::size_t{group});
    }
  }

  HWY_INLINE void squeeze_long(const void* longs, TileShape shape, const std::uint8_t* codes) {
    expand_codes(codes);
    for (unsigned group = 0; group < kTileGroups; group += kStep) {
      const Vector width = widened(Tag{}, widths_ + group);
      const Vector bias = widened(Tag{}, biases_ + group);
      const Vector field = (all(1) << width) - all(1);
      const auto squeeze = [&](Vector pair) HWY_ATTR {
        return ((pair ^ bias) & field) | ((hn::ShiftRight<32>(pair) ^ bias) & field) << width;
      };
      Wide a, b;
      load_pairs(longs, shape, group, a, b);
      const Vector second_pair = squeeze(a.high);
      const Wide first = joined(squeeze(a.low), second_pair, width);
      const Wide second = joined(squeeze(b.low), squeeze(b.high), width);
      // At an odd width the second half starts within a byte, so it takes the first's last four bits along.
      const Vector shared =
          hn::IfThenElse(width == all(1), first.low, second_pair >> ((width + width - all(4)) & all(63)));
      const auto is_odd = hn::TestBit(width, all(1));
      store(first, squeezed_[0] + 2 * std::size_t{group});
      store({hn::IfThenElse(is_odd, hn::ShiftLeft<4>(second.low) | shared, second.low),
             hn::IfThenElse(is_odd, hn::ShiftLeft<4>(second.high) | hn::ShiftRight<60>(second.low),
                            second.high)},
            squeezed_[1] + 2 * std::size_t{group});
    }
  }

  static HWY_INLINE void pack_wide(const Word* HWY_RESTRICT words, TileShape shape, const std::uint8_t* codes,
                                   std::byte* HWY_RESTRICT out, Lookahead<Word>& lookahead) {
    const std::size_t distance = half_distance(shape);
    for (unsigned group = 0; group < kTileGroups; ++group) {
      if (group % (kTileGroups / 4) == 0) lookahead.fetch_share();
      const std::size_t width = group_width(codes[group]);
      pack_group(words + first_word(shape, group), distance, width, group_bias<Word>(codes[group]), out);
      out += width;
    }
  }

  /// Each word is stored from the byte in which it starts, with what the word before has in that byte. So
  /// none waits for another.
  static HWY_INLINE void pack_group(const Word* HWY_RESTRICT first, std::size_t distance, std::size_t width,
                                    std::uint64_t bias, std::byte* HWY_RESTRICT out) {
    const hn::CappedTag<std::uint64_t, kHalfGroupValues> tag;
    constexpr std::size_t kWords = hn::MaxLanes(tag);
    const auto each = [&](std::uint64_t value) HWY_ATTR { return hn::Set(tag, value); };
    const auto up = hn::IndicesFromVec(tag, (hn::Iota(tag, 0) - each(1)) & each(kWords - 1));
    const auto at = [=](std::size_t i) {
      return first + i % kHalfGroupValues + i / kHalfGroupValues * distance;
    };
    if (width <= 8) {
      std::uint64_t joined = 0;
      for (std::size_t i = 0; i < kGroupValues; ++i) joined |= (*at(i) + bias) << i * width;
      std::memcpy(out, &joined, 8);
      return;
    }
    alignas(64) std::uint64_t shifted[kGroupValues];
    auto before = hn::Zero(tag);
    for (std::size_t i = 0; i < kGroupValues; i += kWords) {
      const auto own = widened(tag, at(i)) + each(bias);
      const auto tops = hn::TableLookupLanes(hn::ShiftRightSame(own, static_cast<int>(width - 8)), up);
      const auto used = hn::Load(tag, kFirstBits[width % 8].data() + i);
      hn::Store(own << used | hn::IfThenElse(hn::FirstN(tag, 1), before, tops) >> (each(8) - used), tag,
                shifted + i);
      before = tops;
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroupValues; ++i) std::memcpy(out + i * width / 8, shifted + i, 8);
    out[width - 1] = static_cast<std::byte>(hn::GetLane(before));
  }

  /// For a width modulo 8, the bit of its first byte at which each word of a group starts.
  alignas(64) static constexpr auto kFirstBits = [] {
    std::array<std::array<std::uint64_t, kGroupValues>, 8> bits{};
    for (unsigned i = 0; i < 8 * kGroupValues; ++i)
      bits[i / kGroupValues][i % kGroupValues] = i / kGroupValues * i % 8;
    return bits;
  }();

  alignas(64) std::uint16_t shorts_[kTileValues];
  alignas(64) std::array<std::uint32_t, sizeof(Word) == 8 ? kTileValues : 0> longs_;
  alignas(64) std::uint32_t widths_[kTileGroups];
  alignas(64) std::uint32_t biases_[kTileGroups];
  /// 16 bytes for each group of shorts, or for each first and each second half of a longer group.
  alignas(64) std::uint64_t squeezed_[2][2 * kTileGroups];
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

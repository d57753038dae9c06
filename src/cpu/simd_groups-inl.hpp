// The payload of `groups` on a CPU. Highway includes this file once for each SIMD target.
//
// Where every word fits in 15 bits, as nearly all residuals do, four of them are one 64-bit "quad" and a
// group is two quads. Each SIMD lane then squeezes a whole group, with no work across lanes.
#if defined(BITFOLD_CPU_SIMD_GROUPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_GROUPS_INL
#undef BITFOLD_CPU_SIMD_GROUPS_INL
#else
#define BITFOLD_CPU_SIMD_GROUPS_INL
#endif

#include <hwy/highway.h>

#include "bitfold/stages/groups.hpp"
#include "cpu/host_warp.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
class SimdGroups {
 public:
  using Layout = GroupLayout<HostWarp>;

  HWY_NOINLINE HostWarp::Words find_codes(const Word* HWY_RESTRICT words, TileShape shape) {
    Word spread = 0;
    for (unsigned i = 0; i < kTileValues; ++i) {
      shorts_[i] = static_cast<std::uint16_t>(words[i]);
      spread |= words[i] ^ (words[i] * 2);
    }
    alignas(64) std::array<std::uint8_t, kTileGroups> codes;
    if (spread >> kQuadWidth == 0) {
      find_short_codes(shape, codes.data());
    } else {
      find_long_codes(words, shape, codes.data());
    }
    return std::bit_cast<HostWarp::Words>(codes);
  }

  /// Follows `find_codes` on the same words.
  HWY_NOINLINE void pack(const Word* words, TileShape shape, const Layout& layout, std::uint32_t* payload) {
    auto* out = reinterpret_cast<std::byte*>(payload);
    if (layout.widest() <= kQuadWidth) {
      pack_short(shape, codes_of(layout), out);
    } else {
      pack_long(words, shape, codes_of(layout), out);
    }
    std::memset(out + layout.byte_count, 0, 4);
  }

  HWY_NOINLINE void unpack(Word* HWY_RESTRICT words, TileShape shape, const Layout& layout,
                           const std::uint32_t* payload) {
    const auto* in = reinterpret_cast<const std::byte*>(payload);
    if (layout.widest() > kQuadWidth) {
      unpack_long(words, shape, codes_of(layout), in);
      return;
    }
    unpack_short(shape, codes_of(layout), in);
    for (unsigned i = 0; i < kTileValues; ++i)
      words[i] = static_cast<Word>(static_cast<std::int16_t>(shorts_[i]));
  }

 private:
  /// A sixteenth bit keeps borrows from crossing between the words of a quad.
  static constexpr unsigned kQuadWidth = 15;
  /// No more lanes than the shortest line has quads.
  using Tag = hn::CappedTag<std::uint64_t, kLanes / 4>;
  using Quads = hn::Vec<Tag>;
  static constexpr unsigned kStep = hn::MaxLanes(Tag{});

  static const std::uint8_t* codes_of(const Layout& layout) {
    return reinterpret_cast<const std::uint8_t*>(layout.codes.data());
  }

  /// Where the first four words of a group are, and how far on the other four.
  static HWY_INLINE unsigned first_word(TileShape shape, unsigned group) {
    return shape.is_line() ? 8 * group : 8 * group - (4 * group & (shape.sides().x - 1));
  }
  static HWY_INLINE unsigned half_distance(TileShape shape) { return shape.is_line() ? 4 : shape.sides().x; }

  static HWY_INLINE Quads all(std::uint64_t value) { return hn::Set(Tag{}, value); }
  static HWY_INLINE Quads in_each_word(Quads value) {
    const Quads two = value | hn::ShiftLeft<16>(value);
    return two | hn::ShiftLeft<32>(two);
  }
  static HWY_INLINE Quads or_of_words(Quads quad) {
    const Quads two = quad | hn::ShiftRight<32>(quad);
    return (two | hn::ShiftRight<16>(two)) & all(0xFFFF);
  }

  HWY_INLINE std::uint64_t* quads_of(TileShape shape, unsigned group) {
    return reinterpret_cast<std::uint64_t*>(shorts_ + first_word(shape, group));
  }
  HWY_INLINE void load_groups(TileShape shape, unsigned group, Quads& first, Quads& second) {
    if (shape.is_line()) {
      hn::LoadInterleaved2(Tag{}, quads_of(shape, group), first, second);
    } else {
      first = hn::Load(Tag{}, quads_of(shape, group));
      second = hn::Load(Tag{}, quads_of(shape, group) + shape.sides().x / 4);
    }
  }
  HWY_INLINE void store_groups(TileShape shape, unsigned group, Quads first, Quads second) {
    if (shape.is_line()) {
      hn::StoreInterleaved2(first, second, Tag{}, quads_of(shape, group));
    } else {
      hn::Store(first, Tag{}, quads_of(shape, group));
      hn::Store(second, Tag{}, quads_of(shape, group) + shape.sides().x / 4);
    }
  }

  HWY_INLINE void find_short_codes(TileShape shape, std::uint8_t* HWY_RESTRICT codes) {
    for (unsigned group = 0; group < kTileGroups; group += kStep) {
      Quads a, b;
      load_groups(shape, group, a, b);
      const Quads keep = all(0xFFFEFFFEFFFEFFFE);
      const Quads spread = (a ^ (hn::ShiftLeft<1>(a) & keep)) | (b ^ (hn::ShiftLeft<1>(b) & keep));
      hn::Store(or_of_words(a | b) | hn::ShiftLeft<16>(or_of_words(spread)), Tag{}, low_ + group);
    }
    for (unsigned group = 0; group < kTileGroups; ++group) {
      const auto both = static_cast<std::uint32_t>(low_[group]);
      // A float's exponent is a bit length that every SIMD target can find.
      const std::uint32_t length =
          (bits_as<std::uint32_t>(static_cast<float>(static_cast<int>(both >> 16))) >> 23) - 126;
      codes[group] = static_cast<std::uint8_t>(group_code(both & 0xFFFF, length));
    }
  }

  static HWY_INLINE void find_long_codes(const Word* words, TileShape shape,
                                         std::uint8_t* HWY_RESTRICT codes) {
    const unsigned distance = half_distance(shape);
    for (unsigned group = 0; group < kTileGroups; ++group) {
      const Word* a = words + first_word(shape, group);
      const Word* b = a + distance;
      Word any = 0;
      Word spread = 0;
      for (unsigned i = 0; i < 4; ++i) {
        any |= a[i] | b[i];
        spread |= (a[i] ^ (a[i] * 2)) | (b[i] ^ (b[i] * 2));
      }
      codes[group] = static_cast<std::uint8_t>(group_code(any, bit_length(spread)));
    }
  }

  HWY_INLINE void expand_codes(const std::uint8_t* HWY_RESTRICT codes) {
    for (unsigned group = 0; group < kTileGroups; ++group) {
      widths_[group] = group_width(codes[group]);
      biases_[group] = group_bias<std::uint32_t>(codes[group]);
    }
  }

  HWY_INLINE void pack_short(TileShape shape, const std::uint8_t* codes, std::byte* out) {
    expand_codes(codes);
    for (unsigned group = 0; group < kTileGroups; group += kStep) {
      const Quads width = hn::Load(Tag{}, widths_ + group);
      const Quads pair_width = width + width;
      const Quads biases = in_each_word(hn::Load(Tag{}, biases_ + group));
      const Quads field = (all(0x100000001) << width) - all(0x100000001);
      const auto squeeze = [&](Quads quad) HWY_ATTR {
        quad = quad ^ biases;  // The same as adding them, in the bits that are kept.
        const Quads pairs = (quad & field) | (hn::ShiftRight<16>(quad) & field) << width;
        return (pairs & all(0xFFFFFFFF)) | hn::ShiftRight<32>(pairs) << pair_width;
      };
      Quads a, b;
      load_groups(shape, group, a, b);
      b = squeeze(b);
      const Quads quad_width = pair_width + pair_width;
      hn::Store(squeeze(a) | b << quad_width, Tag{}, low_ + group);
      hn::Store(hn::ShiftRight<1>(b) >> (all(63) - quad_width), Tag{}, high_ + group);
    }
#pragma GCC unroll 4
    for (unsigned group = 0; group < kTileGroups; out += widths_[group++]) {
      std::memcpy(out, low_ + group, 8);
      std::memcpy(out + 8, high_ + group, 8);
    }
  }

  HWY_INLINE void unpack_short(TileShape shape, const std::uint8_t* codes, const std::byte* in) {
    expand_codes(codes);
#pragma GCC unroll 4
    for (unsigned group = 0; group < kTileGroups; in += widths_[group++]) {
      std::memcpy(low_ + group, in, 8);
      std::memcpy(high_ + group, in + 8, 8);
    }
    for (unsigned group = 0; group < kTileGroups; group += kStep) {
      const Quads width = hn::Load(Tag{}, widths_ + group);
      const Quads pair_width = width + width;
      const Quads quad_width = pair_width + pair_width;
      const Quads biases = in_each_word(hn::Load(Tag{}, biases_ + group));
      const Quads field = (all(0x100000001) << width) - all(0x100000001);
      const auto stretch = [&](Quads bits) HWY_ATTR {
        const Quads pairs = (bits & all(0xFFFFFFFF)) | hn::ShiftLeft<32>(bits >> pair_width);
        const Quads quad = (pairs & field) | hn::ShiftLeft<16>(pairs >> width & field);
        const Quads guards = all(0x8000800080008000);
        return ((quad | guards) - biases) ^ guards;
      };
      const Quads low = hn::Load(Tag{}, low_ + group);
      const Quads high = hn::Load(Tag{}, high_ + group);
      store_groups(shape, group, stretch(low),
                   stretch(low >> quad_width | hn::ShiftLeft<1>(high) << (all(63) - quad_width)));
    }
  }

  /// The widest field that fits in 64 bits from any bit of a byte.
  static constexpr unsigned kMostBits = 56;

  static HWY_INLINE void pack_long(const Word* words, TileShape shape, const std::uint8_t* codes,
                                   std::byte* out) {
    const unsigned distance = half_distance(shape);
    for (unsigned group = 0; group < kTileGroups; ++group) {
      const unsigned width = group_width(codes[group]);
      const Word bias = group_bias<Word>(codes[group]);
      const Word* first = words + first_word(shape, group);
      const auto biased = [&](unsigned i) -> std::uint64_t {
        return Word(first[i % 4 + i / 4 * distance] + bias);
      };
      std::uint64_t held = 0;
      unsigned used = 0;
      const auto put = [&](std::uint64_t bits, unsigned count) {
        held |= bits << used;
        std::memcpy(out, &held, 8);
        used += count;
        out += used / 8;
        held >>= used & ~7U;
        used %= 8;
      };
      if (2 * width <= kMostBits) {
        for (unsigned i = 0; i < kGroupValues; i += 2) put(biased(i) | biased(i + 1) << width, 2 * width);
      } else if (sizeof(Word) == 4 || width <= kMostBits) {
        for (unsigned i = 0; i < kGroupValues; ++i) put(biased(i), width);
      } else {
        for (unsigned i = 0; i < kGroupValues; ++i) {
          put(biased(i) & 0xFFFFFFFF, 32);
          put(biased(i) >> 32, width - 32);
        }
      }
    }
  }

  static HWY_INLINE void unpack_long(Word* HWY_RESTRICT words, TileShape shape, const std::uint8_t* codes,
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
      if (sizeof(Word) == 4 || width <= kMostBits) {
        for (unsigned i = 0; i < kGroupValues; ++i) put(i, get(i * width, width));
      } else {
        for (unsigned i = 0; i < kGroupValues; ++i)
          put(i, get(i * width, 32) | get(i * width + 32, width - 32) << 32);
      }
      in += width;
    }
  }

  alignas(64) std::uint16_t shorts_[kTileValues];
  alignas(64) std::uint64_t widths_[kTileGroups];
  alignas(64) std::uint64_t biases_[kTileGroups];
  /// The first and the last 8 bytes of each packed group.
  alignas(64) std::uint64_t low_[kTileGroups];
  alignas(64) std::uint64_t high_[kTileGroups];
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Adaptive bit-packing of strands: each block is a plane of signs, and as many planes of magnitudes as its
// largest needs. docs/bare.md has the bytes. Where heads and payloads go is the container's business.
#pragma once

#include "bitfold/engine/strands.hpp"

namespace bitfold {

inline constexpr unsigned kMaxBlockValues = kTileValues;

/// How blocks lie across the lanes. Each starts a strand, and what it leaves of its last one is zero.
struct BlockCut {
  std::uint32_t values = kStrandValues;
  std::uint32_t lanes = 1;
  std::uint32_t inverse = 1024;  ///< Of `lanes`, in units of 2^-10.
  std::uint32_t count = kLanes;  ///< Of the blocks that the lanes hold at once.

  BlockCut() = default;
  /// It takes no division if `is_power_of_two`.
  BITFOLD_FN explicit BlockCut(unsigned block_values, bool is_power_of_two = false)
      : values(block_values),
        lanes(divide_up(values, kStrandValues)),
        inverse(is_power_of_two ? 1024U >> lowest_one(lanes) : divide_up(1024U, lanes)),
        count(block_of(kLanes)) {}

  /// Whether the strands are 1024 values with no gaps.
  [[nodiscard]] BITFOLD_FN bool is_regular() const { return values * count == kTileValues; }
  [[nodiscard]] BITFOLD_FN unsigned plane_bytes() const { return divide_up(values, 8); }

  /// Lanes that are left over are in block `count`.
  [[nodiscard]] BITFOLD_FN unsigned block_of(unsigned lane) const { return lane * inverse >> 10; }
  /// The lane's place among those of its block.
  [[nodiscard]] BITFOLD_FN unsigned part_of(unsigned lane) const { return lane - block_of(lane) * lanes; }
  /// Counted through the blocks that the lanes hold.
  [[nodiscard]] BITFOLD_FN unsigned first_value(unsigned lane) const {
    return block_of(lane) * values + part_of(lane) * kStrandValues;
  }
  [[nodiscard]] BITFOLD_FN unsigned value_count(unsigned lane) const {
    return block_of(lane) < count ? lesser(values - part_of(lane) * kStrandValues, unsigned{kStrandValues})
                                  : 0;
  }
};

/// What is known of a block before its payload.
struct PlaneHead {
  static constexpr unsigned kRateBits = 7;
  std::uint32_t bits = 0;

  BITFOLD_FN static PlaneHead of(unsigned rate, unsigned outlier_bytes) {
    return {rate | outlier_bytes << kRateBits};
  }
  [[nodiscard]] BITFOLD_FN unsigned rate() const { return bits & low_ones(kRateBits); }
  /// Of the first value's magnitude, where that is stored apart.
  [[nodiscard]] BITFOLD_FN unsigned outlier_bytes() const { return bits >> kRateBits; }
  [[nodiscard]] BITFOLD_FN unsigned payload_bytes(unsigned plane_bytes) const {
    return bits != 0 ? outlier_bytes() + (rate() + 1) * plane_bytes : 0;
  }
  [[nodiscard]] BITFOLD_FN bool fits(unsigned value_bits) const {
    return rate() <= value_bits && 8 * outlier_bytes() <= value_bits;
  }
};

/// The blocks that the lanes hold at once.
template <class Word, class Warp>
class PlaneBlocks {
 public:
  using Words = typename Warp::Words;

  /// cuSZp's planes are mirrored: the first value is the top bit of a byte.
  BITFOLD_FN PlaneBlocks(BlockCut cut, bool is_mirrored) : cut_(cut), is_mirrored_(is_mirrored) {}

  /// Each lane has the `PlaneHead` of its block.
  [[nodiscard]] BITFOLD_FN const Words& heads() const { return heads_; }
  [[nodiscard]] BITFOLD_FN unsigned byte_count() const { return byte_count_; }

  /// They must fit the word.
  BITFOLD_FN void set_heads(const Words& heads) {
    heads_ = heads;
    const Words sizes = Warp::lanes([&](unsigned lane) {
      return cut_.part_of(lane) + 1 == cut_.lanes ? head(lane).payload_bytes(cut_.plane_bytes()) : 0;
    });
    starts_ = Warp::exclusive_sum(sizes);
    byte_count_ = Warp::sum(sizes);
  }

  /// Finds the heads, and leaves magnitudes in the strands for `pack`.
  BITFOLD_FN void describe(Strands<Word, Warp>& strands, bool selects_outliers) {
    typename Warp::template Lanes<Word> later{};
    signs_ = Warp::lanes([](unsigned) { return 0U; });
    BITFOLD_UNROLL
    for (unsigned i = kStrandValues; i-- > 0;) {
      Warp::each([&](unsigned lane) {
        Word& word = strands[i][lane];
        const auto top = static_cast<std::uint32_t>(word >> (kBitsOf<Word> - 32));
        signs_[lane] = funnel_right(top, signs_[lane], 31);
        word = top >> 31 != 0 ? Word{0} - word : word;
        later[lane] |= i > 0 ? word : 0;
      });
    }
    Words leading = Warp::lanes([&](unsigned lane) { return bit_length(strands[0][lane]); });
    Words rest = Warp::lanes([&](unsigned lane) {
      return greater(bit_length(later[lane]), cut_.part_of(lane) > 0 ? leading[lane] : 0);
    });
    if (cut_.lanes > 1) {
      leading = Warp::pick_each(leading, [&](unsigned lane) { return lane - cut_.part_of(lane); });
      rest = greatest_in_block(rest);
    }
    set_heads(Warp::lanes([&](unsigned lane) {
      const PlaneHead plain = PlaneHead::of(greater(leading[lane], rest[lane]), 0);
      const PlaneHead apart = PlaneHead::of(rest[lane], divide_up(leading[lane], 8));
      const bool is_smaller =
          apart.payload_bytes(cut_.plane_bytes()) < plain.payload_bytes(cut_.plane_bytes());
      return cut_.block_of(lane) == cut_.count ? 0 : selects_outliers && is_smaller ? apart.bits : plain.bits;
    }));
  }

  /// Writes `byte_count()` bytes, and consumes the strands.
  BITFOLD_FN void pack(Strands<Word, Warp>& strands, std::uint32_t* out) const {
    const bool has_outliers =
        Warp::ballot([&](unsigned lane) { return head(lane).outlier_bytes() > 0; }) != 0;
    if (has_outliers) {
      Warp::each([&](unsigned lane) {
        const unsigned count = cut_.part_of(lane) == 0 ? head(lane).outlier_bytes() : 0;
        BITFOLD_UNROLL
        for (unsigned i = 0; i < sizeof(Word); i += 4) {
          put_bytes(out, starts_[lane] + i, static_cast<std::uint32_t>(strands[0][lane] >> 8 * i),
                    greater(count, i) - i);
        }
        if (count > 0) strands[0][lane] = 0;
      });
    }
    // Bytes cost a GPU four times what words do.
    if (!has_outliers && cut_.values % kStrandValues == 0) {
      put_planes(strands, [out](unsigned, unsigned byte, std::uint32_t plane) { out[byte / 4] = plane; });
    } else {
      const Words counts = Warp::lanes([&](unsigned lane) { return divide_up(cut_.value_count(lane), 8); });
      put_planes(strands, [&](unsigned lane, unsigned byte, std::uint32_t plane) {
        put_bytes(out, byte, plane, counts[lane]);
      });
    }
  }

  /// The reverse, from byte `first` of `in`, after `set_heads`. Words past the end of a block become
  /// anything.
  BITFOLD_FN void unpack(Strands<Word, Warp>& strands, const std::uint32_t* in, unsigned first) const {
    const Words signs_at = sign_places(first);
    each_word<Warp>(strands, [](Word& word, unsigned, unsigned) { word = 0; });
    BITFOLD_NO_UNROLL
    for (unsigned low = divide_up(greatest_rate(), kSlicePlanes) * kSlicePlanes; low > 0;) {
      low -= kSlicePlanes;
      Slice slice{};
      each_plane(signs_at, low,
                 [&](unsigned i, unsigned lane, unsigned byte) { slice[i][lane] = get_bytes(in, byte); });
      transpose(slice);
      if (is_mirrored_) reverse(slice);
      each_word<Warp>(strands, [&](Word& word, unsigned i, unsigned lane) {
        word = with_low_byte(word, slice[i % 8][lane], i / 8);
      });
    }
    const Words signs = mirrored(Warp::lanes([&](unsigned lane) {
      if (const unsigned count = head(lane).outlier_bytes(); count > 0 && cut_.part_of(lane) == 0)
        strands[0][lane] = Record<Warp>::template get_word<Word>(in, 8 * (first + starts_[lane]), 8 * count);
      return get_bytes(in, signs_at[lane]);
    }));
    each_word<Warp>(strands, [&](Word& word, unsigned i, unsigned lane) {
      word = (signs[lane] >> i & 1) != 0 ? Word{0} - word : word;
    });
  }

 private:
  static constexpr unsigned kSlicePlanes = 8;
  /// One byte of every word. Either [i] has those of words i, 8 + i, 16 + i and 24 + i, or it is plane i.
  using Slice = std::array<Words, kSlicePlanes>;

  [[nodiscard]] BITFOLD_FN PlaneHead head(unsigned lane) const { return {heads_[lane]}; }
  [[nodiscard]] BITFOLD_FN unsigned greatest_rate() const {
    return Warp::max(Warp::lanes([&](unsigned lane) { return head(lane).rate(); }));
  }

  /// Around the block's lanes in a circle, so that their number need be no power of two.
  [[nodiscard]] BITFOLD_FN Words greatest_in_block(Words v) const {
    BITFOLD_NO_UNROLL
    for (unsigned distance = 1; distance < cut_.lanes; distance *= 2) {
      const Words other = Warp::pick_each(v, [&](unsigned lane) {
        return lane + distance - (cut_.part_of(lane) + distance < cut_.lanes ? 0 : cut_.lanes);
      });
      v = Warp::lanes([&](unsigned lane) { return greater(v[lane], other[lane]); });
    }
    return v;
  }

  /// The byte at which each lane's share of its sign plane lies.
  [[nodiscard]] BITFOLD_FN Words sign_places(unsigned first) const {
    return Warp::lanes([&](unsigned lane) {
      return first + starts_[lane] + head(lane).outlier_bytes() + 4 * cut_.part_of(lane);
    });
  }

  [[nodiscard]] BITFOLD_FN Words mirrored(const Words& plane) const {
    return is_mirrored_ ? Warp::lanes([&](unsigned lane) { return mirror_bytes(plane[lane]); }) : plane;
  }

  /// Calls f(i, lane, its byte) for each plane `low` + i of a slice that a lane's block has.
  template <class F>
  BITFOLD_FN void each_plane(const Words& signs_at, unsigned low, F f) const {
    const unsigned step = cut_.plane_bytes();
    Warp::each([&](unsigned lane) {
      const unsigned at = signs_at[lane] + (low + 1) * step;
      const unsigned count = greater(head(lane).rate(), low) - low;
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kSlicePlanes; ++i) {
        if (i < count) f(i, lane, at + i * step);
      }
    });
  }

  template <class Put>
  BITFOLD_FN void put_planes(Strands<Word, Warp>& strands, Put put) const {
    const Words signs_at = sign_places(0);
    const Words signs = mirrored(signs_);
    Warp::each([&](unsigned lane) {
      if (heads_[lane] != 0) put(lane, signs_at[lane], signs[lane]);
    });
    BITFOLD_NO_UNROLL
    for (unsigned low = 0, end = greatest_rate(); low < end; low += kSlicePlanes) {
      if (low > 0) each_word<Warp>(strands, [](Word& word, unsigned, unsigned) { word >>= kSlicePlanes; });
      Slice slice;
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kSlicePlanes; ++i) {
        slice[i] = Warp::lanes([&](unsigned lane) {
          const auto at = [&](unsigned byte) {
            return static_cast<std::uint32_t>(strands[8 * byte + i][lane]);
          };
          return low_bytes(at(0), at(1), at(2), at(3));
        });
      }
      if (is_mirrored_) reverse(slice);
      transpose(slice);
      each_plane(signs_at, low,
                 [&](unsigned i, unsigned lane, unsigned byte) { put(lane, byte, slice[i][lane]); });
    }
  }

  BITFOLD_FN static void reverse(Slice& slice) {
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kSlicePlanes / 2; ++i) {
      const Words kept = slice[i];
      slice[i] = slice[kSlicePlanes - 1 - i];
      slice[kSlicePlanes - 1 - i] = kept;
    }
  }

  /// Four matrices of 8 by 8 bits, one in each byte.
  BITFOLD_FN static void transpose(Slice& slice) {
    exchange<1, 0x55555555>(slice);
    exchange<2, 0x33333333>(slice);
    exchange<4, 0x0F0F0F0F>(slice);
  }

  template <unsigned Distance, std::uint32_t Low>
  BITFOLD_FN static void exchange(Slice& slice) {
    BITFOLD_UNROLL
    for (unsigned pair = 0; pair < kSlicePlanes / 2; ++pair) {
      const unsigned i = pair + pair / Distance * Distance;
      Warp::each([&](unsigned lane) {
        const std::uint32_t a = slice[i][lane];
        const std::uint32_t b = slice[i + Distance][lane];
        slice[i][lane] = blend_bits(Low, a, b << Distance);
        slice[i + Distance][lane] = blend_bits(Low, a >> Distance, b);
      });
    }
  }

  BlockCut cut_;
  bool is_mirrored_;
  unsigned byte_count_ = 0;
  Words heads_;
  Words starts_;
  Words signs_;
};

}  // namespace bitfold

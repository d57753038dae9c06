// BitPacking32: blocks of 32 values at one width each, which so fill as many words as their width. Four
// blocks are a group, whose widths share a word, the first in the top byte.
#pragma once

#include "bitfold/engine/bit_stream.hpp"
#include "bitfold/engine/strands.hpp"

namespace bitfold::bp32 {

inline constexpr unsigned kBlockValues = kStrandValues;
inline constexpr unsigned kGroupBlocks = 4;
inline constexpr unsigned kGroupValues = kGroupBlocks * kBlockValues;

struct Widths {
  std::uint32_t word = 0;

  BITFOLD_FN static unsigned byte_of(unsigned block) { return block ^ (kGroupBlocks - 1); }
  [[nodiscard]] BITFOLD_FN unsigned operator[](unsigned block) const {
    return word >> 8 * byte_of(block) & 0xFF;
  }
  [[nodiscard]] BITFOLD_FN bool are_legal() const { return ((word | (word + 0x5F5F5F5F)) & 0x80808080) == 0; }
  [[nodiscard]] BITFOLD_FN unsigned payload_words() const { return sum_of_bytes(word); }
  [[nodiscard]] BITFOLD_FN unsigned words_before(unsigned block) const {
    return sum_of_bytes(word & ~low_ones(8 * (kGroupBlocks - block)));
  }
};

/// One value, from no word but its block's.
BITFOLD_FN std::uint32_t value_at(const std::uint32_t* block, unsigned width, unsigned index) {
  if (width == 0) return 0;
  const unsigned bit = index * width;
  return funnel_right(block[bit / 32], block[(bit + width - 1) / 32], bit) & low_ones(width);
}

/// A strand is a block. Wide words take two strings, of their low and their high halves.
template <class Word, class Warp>
struct Blocks {
  using Words = typename Warp::Words;

  BITFOLD_FN static Words widths_of(const Strands<Word, Warp>& strands) {
    typename Warp::template Lanes<Word> any{};
    each_word<Warp>(strands, [&](Word word, unsigned, unsigned lane) { any[lane] |= word; });
    return Warp::lanes([&](unsigned lane) { return bit_length(any[lane]); });
  }

  /// Each lane's block goes to word `starts[lane]`.
  BITFOLD_FN static void pack(const Strands<Word, Warp>& strands, const Words& widths, const Words& starts,
                              std::uint32_t* out) {
    Warp::each([&](unsigned lane) BITFOLD_INLINED {
      BitWriter writer{out + starts[lane]};
      each_half(widths[lane], [&](unsigned i, unsigned shift, unsigned width) BITFOLD_INLINED {
        writer.put(static_cast<std::uint32_t>(strands[i][lane] >> shift), width);
      });
    });
  }

  BITFOLD_FN static void unpack(Strands<Word, Warp>& strands, const Words& widths, const Words& starts,
                                const std::uint32_t* in) {
    Warp::each([&](unsigned lane) BITFOLD_INLINED {
      BitReader reader{in + starts[lane]};
      each_half(widths[lane], [&](unsigned i, unsigned shift, unsigned width) BITFOLD_INLINED {
        strands[i][lane] = (shift > 0 ? strands[i][lane] : 0) | Word{reader.take(width)} << shift;
      });
    });
  }

 private:
  /// Calls f(index, first bit, bit count) for each number in turn.
  template <class F>
  BITFOLD_FN static void each_half(unsigned width, F f) {
    BITFOLD_UNROLL
    for (unsigned shift = 0; shift < kBitsOf<Word>; shift += 32) {
      const auto run = [&](unsigned count) BITFOLD_INLINED {
        BITFOLD_UNROLL
        BITFOLD_HOST_PRAGMA("GCC unroll 32")
        for (unsigned i = 0; i < kBlockValues; ++i) f(i, shift, count);
      };
      const unsigned count = lesser(greater(width, shift) - shift, 32U);
      // A CPU takes the lanes one by one, and so can have code without branches for each width.
      if constexpr (sizeof(Words) > sizeof(std::uint32_t) && sizeof(Word) == 4) {
        with_any_constant<0, 32>(count, run);
      } else {
        run(count);
      }
    }
  }
};

}  // namespace bitfold::bp32

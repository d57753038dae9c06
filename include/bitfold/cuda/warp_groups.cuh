// One lane's four groups, between its registers and the payload in shared memory.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "bitfold/engine/bit_stream.hpp"
#include "bitfold/stages/groups.hpp"

namespace bitfold::cuda {

/// Appends bits from any byte of the payload. A lane stores the words that it completes, and ORs its last
/// bits into the word that a later lane completes.
struct LaneWriter : BitWriter {
  BITFOLD_DEVICE LaneWriter(std::uint32_t* payload, unsigned byte)
      : BitWriter{payload + byte / 4, 0, byte % 4 * 8} {}

  BITFOLD_DEVICE void finish() const {
    Warp::sync();
    if (held != 0) Warp::or_into(*next, held);
  }
};

/// Reads 32 bits at a time, and moves on by fewer.
struct LaneReader {
  const std::uint32_t* payload;
  unsigned bit;

  BITFOLD_DEVICE std::uint32_t take(unsigned count) {
    const std::uint32_t bits = funnel_right(payload[bit / 32], payload[bit / 32 + 1], bit);
    bit += count;
    return bits;
  }
};

/// Calls `f` with how many words fit in 32 bits in every group of the tile, so that lanes never diverge.
/// It is 0 if one word does not fit.
template <class Word, class F>
BITFOLD_DEVICE void with_words_per_step(unsigned widest, F f) {
  if (widest <= 8) {
    f(std::integral_constant<unsigned, 4>{});
  } else if (widest <= 16) {
    f(std::integral_constant<unsigned, 2>{});
  } else if (sizeof(Word) == 4 || widest <= 32) {
    f(std::integral_constant<unsigned, 1>{});
  } else if constexpr (sizeof(Word) == 8) {
    f(std::integral_constant<unsigned, 0>{});
  }
}

/// From the extremes of the low halves, which take three words an instruction.
template <class Word>
BITFOLD_DEVICE unsigned find_group_code(const Word* words) {
  const auto extreme = [words](auto of_three) {
    const auto low = [words](unsigned i) { return static_cast<int>(words[i]); };
    return of_three(of_three(low(0), low(1), low(2)), of_three(low(3), low(4), low(5)),
                    of_three(low(6), low(7), low(7)));
  };
  const int least = extreme([](int a, int b, int c) { return __vimin3_s32(a, b, c); });
  const int greatest = extreme([](int a, int b, int c) { return __vimax3_s32(a, b, c); });
  const auto largest = static_cast<unsigned>(greater(greatest, ~least));
  const unsigned code = group_code(static_cast<unsigned>(least | greatest), bit_length(largest) + 1);
  if constexpr (sizeof(Word) == 4) return code;
  std::uint32_t spread = 0;
  BITFOLD_UNROLL
  for (unsigned i = 0; i < kGroupValues; ++i) {
    const auto high = static_cast<std::uint32_t>(std::uint64_t{words[i]} >> 32);
    spread |= high ^ funnel_left(static_cast<std::uint32_t>(words[i]), high, 1);
  }
  return spread == 0 ? code : group_code(~0U, 32 + bit_length(spread));
}

template <unsigned Step, class Word>
BITFOLD_DEVICE void pack_group(const Word* words, unsigned code, LaneWriter& writer) {
  const unsigned width = group_width(code);
  if constexpr (Step == 0) {
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kGroupValues; ++i) {
      const Word biased = words[i] + group_bias<Word>(code);
      writer.put(static_cast<std::uint32_t>(biased), lesser(width, 32U));
      writer.put(static_cast<std::uint32_t>(biased >> 32), greater(width, 32U) - 32);
    }
  } else {
    // The words are digits in base 2^width. Multiply-adds join them, signs and all, on the less busy pipe.
    const std::uint32_t base = Step > 1 ? 1U << width : 0;
    std::uint32_t biases = group_bias<std::uint32_t>(code);
    if constexpr (Step >= 2) biases += biases * base;
    if constexpr (Step >= 4) biases += biases * base * base;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kGroupValues; i += Step) {
      std::uint32_t joined = 0;
      BITFOLD_UNROLL
      for (unsigned k = Step; k > 0; --k)
        joined = joined * base + static_cast<std::uint32_t>(words[i + k - 1]);
      writer.put(joined + biases, Step * width);
    }
  }
}

template <unsigned Step, class Word>
BITFOLD_DEVICE void unpack_group(Word* words, unsigned code, LaneReader& reader) {
  const unsigned width = group_width(code);
  if constexpr (Step == 0) {
    const unsigned low_width = lesser(width, 32U);
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kGroupValues; ++i) {
      const std::uint32_t low = reader.take(low_width) & low_ones(low_width);
      const std::uint32_t high = reader.take(width - low_width) & low_ones(width - low_width);
      words[i] = (Word{high} << 32 | low) - group_bias<Word>(code);
    }
  } else {
    const std::uint32_t field = low_ones(width);
    const auto bias = group_bias<std::uint32_t>(code);
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kGroupValues; i += Step) {
      std::uint32_t joined = reader.take(Step * width);
      BITFOLD_UNROLL
      for (unsigned k = 0; k < Step; ++k) {
        words[i + k] = static_cast<Word>(static_cast<std::int32_t>((joined & field) - bias));
        if constexpr (Step > 1) joined >>= width;
      }
    }
  }
}

}  // namespace bitfold::cuda

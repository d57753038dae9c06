// One thread's way through a string of bits, low bit first, in numbers of 0 to 32 bits.
#pragma once

#include "bitfold/engine/portable.hpp"

namespace bitfold {

/// Stores the words that it completes.
struct BitWriter {
  std::uint32_t* next;
  std::uint32_t held = 0;
  unsigned bit = 0;  ///< Counted on through all words.

  BITFOLD_FN void put(std::uint32_t bits, unsigned count) {
    held |= shifted_in(bits, bit);
    const unsigned end = bit + count;
    if (((bit ^ end) & 32) != 0) {
      *next++ = held;
      held = shifted_out(bits, bit);
    }
    bit = end;
  }
};

/// Loads each word once, when it is first needed.
struct BitReader {
  const std::uint32_t* next;
  std::uint64_t window = 0;
  unsigned used = 64;

  BITFOLD_FN std::uint32_t take(unsigned count) {
    if (used > 64 - count) {
      window = window >> 32 | std::uint64_t{*next++} << 32;
      used -= 32;
    }
    const auto bits = static_cast<std::uint32_t>(window >> used % 64) & low_ones(count);
    used += count;
    return bits;
  }
};

}  // namespace bitfold

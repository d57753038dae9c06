// The check over the words of a frame.
#pragma once

#include <span>

#include "bitfold/engine/frame_words.hpp"

namespace bitfold {

// A check is a seed plus the sum of each word times the key of its position, modulo 2^64. Lanes can add
// their shares in any order. Keys are odd, so a change within one word always changes the check. They are
// no polynomial in the position, so changes to several words cancel only by chance.
inline constexpr unsigned kCheckWords = 2;

BITFOLD_FN std::uint64_t check_term(std::uint32_t word, std::uint32_t position) {
  const std::uint32_t spread = position * 0x9E3779B1U + 0x7F4A7C15U;
  const std::uint32_t square = spread * spread;
  return std::uint64_t{word} * ((square ^ square >> 15) | 1);
}

/// Ties a check to its place, so that intact bytes from elsewhere in the frame fail it. Segments count from
/// 1 and pages too; 0 stands for the frame's header and for a segment's.
BITFOLD_FN std::uint64_t check_seed(std::uint32_t segment, std::uint32_t page) {
  return ((std::uint64_t{segment} << 32 | page) + 1) * 0x9E3779B97F4A7C15U;
}

inline std::uint64_t check_of(std::span<const std::uint32_t> words, std::uint64_t seed) {
  for (unsigned i = 0; i < words.size(); ++i) seed += check_term(words[i], i);
  return seed;
}

/// Whether `word_count` words end in the check of the others.
BITFOLD_FN bool ends_in_check(const std::byte* words, unsigned word_count, std::uint64_t seed) {
  const unsigned checked = word_count - kCheckWords;
  for (unsigned i = 0; i < checked; ++i) seed += check_term(load_u32(words + std::size_t{4} * i), i);
  return seed == load_u64(words + std::size_t{4} * checked);
}

}  // namespace bitfold

// Words of a frame, which may lie at any address, and the check over them.
#pragma once

#include <cstddef>

#include "bitfold/engine/portable.hpp"

namespace bitfold {

BITFOLD_FN bool is_word_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % 4 == 0;
}

// On a GPU, frames are in global memory. Intrinsics keep the compiler from merging the two ways to get there.
BITFOLD_FN std::uint32_t load_u32(const std::byte* at) {
  std::uint32_t word = 0;
#ifdef __CUDA_ARCH__
  if (BITFOLD_MOSTLY(is_word_aligned(at))) return __ldg(reinterpret_cast<const std::uint32_t*>(at));
  for (unsigned i = 0; i < 4; ++i)
    word |= std::uint32_t{__ldg(reinterpret_cast<const std::uint8_t*>(at) + i)} << 8 * i;
#else
  std::memcpy(&word, at, sizeof word);
#endif
  return word;
}

/// Word `i` from `words`, where 3 bytes on either side may be read as well.
BITFOLD_FN std::uint32_t load_inner_u32(const std::byte* words, std::uint32_t i) {
#ifdef __CUDA_ARCH__
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(words) % 4);
  const std::uint32_t* aligned = reinterpret_cast<const std::uint32_t*>(words - skew) + i;
  return funnel_right(__ldg(aligned), skew != 0 ? __ldg(aligned + 1) : 0, 8 * skew);
#else
  return load_u32(words + std::size_t{4} * i);
#endif
}

BITFOLD_FN void store_u32(std::byte* at, std::uint32_t word) {
#ifdef __CUDA_ARCH__
  if (BITFOLD_MOSTLY(is_word_aligned(at))) return __stwb(reinterpret_cast<std::uint32_t*>(at), word);
  for (unsigned i = 0; i < 4; ++i)
    __stwb(reinterpret_cast<std::uint8_t*>(at) + i, static_cast<std::uint8_t>(word >> 8 * i));
#else
  std::memcpy(at, &word, sizeof word);
#endif
}

BITFOLD_FN std::uint64_t load_u64(const std::byte* at) {
  return std::uint64_t{load_u32(at + 4)} << 32 | load_u32(at);
}

BITFOLD_FN void store_u64(std::byte* at, std::uint64_t value) {
  store_u32(at, static_cast<std::uint32_t>(value));
  store_u32(at + 4, static_cast<std::uint32_t>(value >> 32));
}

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

/// Whether `word_count` words end in the check of the others.
BITFOLD_FN bool ends_in_check(const std::byte* words, unsigned word_count, std::uint64_t seed) {
  const unsigned checked = word_count - kCheckWords;
  for (unsigned i = 0; i < checked; ++i) seed += check_term(load_u32(words + std::size_t{4} * i), i);
  return seed == load_u64(words + std::size_t{4} * checked);
}

}  // namespace bitfold

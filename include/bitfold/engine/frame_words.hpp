// Words of a frame, which may lie at any address.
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
  BITFOLD_NO_UNROLL  // Or its instructions would be predicated, and so fetched each time.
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

/// Some words of a frame, at any address. Those from its middle are read with no branches, so that loads
/// overlap.
template <bool AreInner>
struct FrameWords {
  const std::byte* data = nullptr;
  std::uint32_t first = 0;
  std::uint32_t last = 0;  ///< Words past this read as this one.

  BITFOLD_FN std::uint32_t operator[](std::uint32_t i) const {
    const std::uint32_t word = lesser(first + i, last);
    return AreInner ? load_inner_u32(data, word) : load_u32(data + std::size_t{4} * word);
  }
  BITFOLD_FN FrameWords operator+(std::uint32_t skipped) const { return {data, first + skipped, last}; }
};

}  // namespace bitfold

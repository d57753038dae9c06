// Bitmaps as Arrow has them: a bit for each value of an array, from the lowest of each byte.
#pragma once

#include "bitfold/engine/frame_words.hpp"
#include "bitfold/types.hpp"

namespace bitfold {

BITFOLD_FN bool is_valid(Validity validity, std::uint64_t value) {
  const std::uint64_t bit = validity.first_bit + value;
  return validity.bits == nullptr ||
         (static_cast<const std::uint8_t*>(validity.bits)[bit / 8] >> bit % 8 & 1) != 0;
}

/// The same bitmap from a later value on.
BITFOLD_FN Validity skip(Validity validity, std::uint64_t value_count) {
  return {validity.bits, validity.first_bit + value_count};
}

/// Up to 32 bits from value `first`. It reads no byte but theirs.
BITFOLD_FN std::uint32_t load_bits(Validity bitmap, std::uint64_t first, unsigned count) {
  if (count == 0) return 0;
  const std::byte* bytes = static_cast<const std::byte*>(bitmap.bits) + (bitmap.first_bit + first) / 8;
  const auto shift = static_cast<unsigned>((bitmap.first_bit + first) % 8);
  if (count == 32 && shift == 0) return load_u32(bytes);
  std::uint64_t bits = 0;
  BITFOLD_UNROLL
  for (unsigned i = 0; i < 5; ++i)
    bits |= static_cast<std::uint64_t>(bytes[lesser(i, (shift + count - 1) / 8)]) << 8 * i;
  return static_cast<std::uint32_t>(bits >> shift) & low_ones(count);
}

/// Replaces some of the 32 bits from `first_bit`, in a bitmap of aligned words. `bits` lie within `places`.
BITFOLD_FN void store_bits(void* bitmap, std::int64_t first_bit, std::uint32_t places, std::uint32_t bits) {
  const auto put = [bitmap](std::int64_t index, std::uint32_t its_places, std::uint32_t its_bits) {
    if (its_places == 0) return;
    std::uint32_t& word = static_cast<std::uint32_t*>(bitmap)[index];
    if (its_places == ~0U) {
      word = its_bits;
    } else {
      // Another thread may be writing the rest. The difference within these bits carries into no others.
      add_atomically(word, its_bits - (load_atomically(word) & its_places));
    }
  };
  const auto shift = static_cast<unsigned>(first_bit & 31);
  put(first_bit >> 5, places << shift, bits << shift);
  put((first_bit >> 5) + 1, shifted_out(places, shift), shifted_out(bits, shift));
}

}  // namespace bitfold

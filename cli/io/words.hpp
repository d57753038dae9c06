// Values as plain words, for code that moves their bytes and does not care what they mean.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace bitfold::io {

/// Calls `visit` with an unsigned zero of 1, 2, 4 or 8 bytes.
template <class Visit>
void visit_word(std::size_t word_bytes, Visit visit) {
  switch (word_bytes) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

/// `bytes` may have any alignment.
template <class Word>
Word load_word(const std::byte* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace bitfold::io

// Filters as the back ends see them: ranges of the keys that format/order.hpp gives values.
#pragma once

#include "bitfold/types.hpp"
#include "format/order.hpp"

namespace bitfold::view {

/// Of one tile's values that are not null.
template <class Word>
struct alignas(16) Zone {
  Word least;
  Word greatest;
  Word count;
  Word last;  ///< The word at place 1023, by which sorted lists are searched.
};

enum class Verdict : std::uint8_t { none, some, all };

/// Never empty: none is the negation of all.
struct KeyRange {
  std::uint64_t least = 0;
  std::uint64_t greatest = ~std::uint64_t{0};
  bool is_negated = false;

  /// Of keys [first, end), or of the others.
  BITFOLD_FN static KeyRange from(std::uint64_t first, std::uint64_t end, bool is_negated) {
    return first < end ? KeyRange{first, end - 1, is_negated} : KeyRange{.is_negated = !is_negated};
  }

  template <class Word>
  [[nodiscard]] BITFOLD_FN bool has(Word key) const {
    return (static_cast<Word>(key - static_cast<Word>(least)) <= static_cast<Word>(greatest - least)) !=
           is_negated;
  }

  template <class Word>
  [[nodiscard]] BITFOLD_FN Verdict judge(const Zone<Word>& zone) const {
    if (zone.count == 0) return Verdict::none;
    const auto first = static_cast<Word>(least);
    const auto last = static_cast<Word>(greatest);
    if (zone.greatest < first || zone.least > last) return is_negated ? Verdict::all : Verdict::none;
    if (zone.least >= first && zone.greatest <= last) return is_negated ? Verdict::none : Verdict::all;
    return Verdict::some;
  }
};

/// What a range comes to in one segment's codes. Only a sorted dictionary has that.
struct CodeRange : KeyRange {
  bool is_usable = false;
};

struct KeyFilter {
  KeyRange keys;
  const CodeRange* codes = nullptr;  ///< One for each segment, or none.
  Validity mask;
};

BITFOLD_FN bool is_time(Type type) { return type >= Type::datetime64; }

}  // namespace bitfold::view

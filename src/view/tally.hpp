// What a visit to tiles adds up: first in each lane, and then over all.
#pragma once

#include "bitfold/engine/record.hpp"

namespace bitfold::view {

struct Totals {
  std::uint64_t count = 0;
  std::uint64_t sum_low = 0;  ///< Of keys, in 128 bits.
  std::uint64_t sum_high = 0;
  std::uint64_t least = ~std::uint64_t{0};  ///< Keys too.
  std::uint64_t greatest = 0;
  Faults faults = 0;

  BITFOLD_FN void add_to_sum(std::uint64_t low, std::uint64_t high) {
    sum_low += low;
    sum_high += high + (sum_low < low ? 1 : 0);
  }

  BITFOLD_FN void merge(const Totals& other) {
    count += other.count;
    add_to_sum(other.sum_low, other.sum_high);
    least = lesser(least, other.least);
    greatest = greater(greatest, other.greatest);
    faults |= other.faults;
  }
};

/// For under 2^32 values.
template <class Word, class Warp>
struct Tally {
  template <class T>
  using Lanes = typename Warp::template Lanes<T>;

  Lanes<std::uint32_t> counts{};
  Lanes<std::uint64_t> low_halves{};
  Lanes<std::uint64_t> high_halves{};
  Lanes<Word> below_most{};  ///< The complement of the least key, so that all start as 0.
  Lanes<Word> greatest{};
  Faults faults = 0;

  BITFOLD_FN void add(unsigned lane, Word key, std::uint32_t times) {
    low_halves[lane] += std::uint64_t{static_cast<std::uint32_t>(key)} * times;
    if constexpr (sizeof(Word) == 8) high_halves[lane] += (key >> 32) * times;
  }

  BITFOLD_FN void widen(unsigned lane, Word least_key, Word greatest_key) {
    below_most[lane] = greater<Word>(below_most[lane], ~least_key);
    greatest[lane] = greater(greatest[lane], greatest_key);
  }

  [[nodiscard]] BITFOLD_FN Totals totals() const {
    const auto plus = [](std::uint64_t a, std::uint64_t b) { return a + b; };
    const auto max = [](Word a, Word b) { return greater(a, b); };
    Totals all{Warp::sum(counts),
               Warp::fold(low_halves, plus),
               0,
               static_cast<Word>(~Warp::fold(below_most, max)),
               Warp::fold(greatest, max),
               faults};
    const std::uint64_t high = Warp::fold(high_halves, plus);
    all.add_to_sum(high << 32, high >> 32);
    return all;
  }
};

template <class Reader>
using TallyFor = Tally<typename Reader::Word, typename Reader::Warp>;

/// No warp takes more items in one visit.
inline constexpr std::uint64_t kMostItemsPerTally = 1 << 21;

}  // namespace bitfold::view

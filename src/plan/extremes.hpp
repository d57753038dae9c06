// From an array's values to the absolute bound that a range bound stands for.
#pragma once

#include <cfloat>
#include <limits>

#include "bitfold/bitfold.hpp"
#include "bitfold/stages/quantize.hpp"

namespace bitfold {

/// The two least and two greatest distinct values that count, as integers in the floats' order. The
/// runners-up take over where an extreme turns out to be a mask.
struct Extremes {
  static constexpr std::int64_t kNoLeast = std::numeric_limits<std::int64_t>::max();
  static constexpr std::int64_t kNoGreatest = -kNoLeast;
  std::int64_t least = kNoLeast;
  std::int64_t next_least = kNoLeast;
  std::int64_t greatest = kNoGreatest;
  std::int64_t next_greatest = kNoGreatest;

  BITFOLD_FN void merge(const Extremes& b) {
    const std::int64_t low = lesser(least, b.least);
    const std::int64_t high = greater(greatest, b.greatest);
    next_least = lesser(least == low ? next_least : least, b.least == low ? b.next_least : b.least);
    next_greatest = greater(greatest == high ? next_greatest : greatest,
                            b.greatest == high ? b.next_greatest : b.greatest);
    least = low;
    greatest = high;
  }
};

/// A float's sign and magnitude as one signed number. Both zeros are 0.
template <class Float>
BITFOLD_FN std::make_signed_t<typename Float::Word> order_key(typename Float::Word word) {
  const auto magnitude = static_cast<std::make_signed_t<typename Float::Word>>(word & (Float::kSign - 1));
  return (word & Float::kSign) != 0 ? -magnitude : magnitude;
}

/// Of the `count` words that `word_at` gives, less infinities, NaN and the word `ignored`. Two plain passes
/// vectorise, which one that tracks runners-up does not.
template <class Float, class WordAt>
BITFOLD_FN Extremes extremes_of(unsigned count, WordAt word_at, std::uint64_t ignored) {
  using Word = typename Float::Word;
  using Key = std::make_signed_t<Word>;
  constexpr auto kInfinity = static_cast<Key>(Float::kInfinity);
  const Key ignored_key = order_key<Float>(static_cast<Word>(ignored));
  // Distances are unsigned, so a key on the wrong side of an end is the farthest from it.
  const auto extremes_between = [&](Key floor, Key ceiling, Key& least, Key& greatest) {
    const Word lowest = static_cast<Word>(floor) + 1;
    const Word highest = static_cast<Word>(ceiling) - 1;
    Word above = static_cast<Word>(kInfinity) - lowest;
    Word below = highest + static_cast<Word>(kInfinity);
    BITFOLD_UNROLL
    for (unsigned i = 0; i < count; ++i) {
      const Key key = order_key<Float>(word_at(i));
      const auto counted = static_cast<Word>(key == ignored_key ? kInfinity : key);
      above = lesser<Word>(above, counted - lowest);
      below = lesser<Word>(below, highest - counted);
    }
    least = static_cast<Key>(lowest + above);
    greatest = static_cast<Key>(highest - below);
  };
  Key least, greatest, next_least, next_greatest;
  extremes_between(-kInfinity, kInfinity, least, greatest);
  if (least == kInfinity) return {};
  extremes_between(least, greatest, next_least, next_greatest);
  const auto low = [](Key key) { return key == kInfinity ? Extremes::kNoLeast : key; };
  const auto high = [](Key key) { return key == -kInfinity ? Extremes::kNoGreatest : key; };
  return {low(least), low(next_least), high(greatest), high(next_greatest)};
}

BITFOLD_FN double value_of(std::int64_t key, Type type) {
  double magnitude = 0;
  with_any_float(type, [&](auto layout) {
    using Float = decltype(layout);
    magnitude = Float::to_real(static_cast<typename Float::Word>(key < 0 ? -key : key));
  });
  return key < 0 ? -magnitude : magnitude;
}

/// Leaves out an extreme that is over a million times any other value, or both if they are huge as well.
BITFOLD_FN ValueRange range_of(const Extremes& extremes, Type type) {
  if (extremes.least == Extremes::kNoLeast) return {};
  const ValueRange all{value_of(extremes.least, type), value_of(extremes.greatest, type)};
  if (extremes.least == extremes.greatest) return all;
  const ValueRange inner{value_of(extremes.next_least, type), value_of(extremes.next_greatest, type)};
  const auto dwarfs = [](double value, ValueRange rest) {
    constexpr double kMaskFactor = 1e6;
    return std::abs(value) > kMaskFactor * greater(std::abs(rest.min), std::abs(rest.max));
  };
  const double lesser_end = lesser(std::abs(all.min), std::abs(all.max));
  if (inner.min <= inner.max && all.min < 0 && all.max > 0 && lesser_end >= kLeastMask &&
      dwarfs(lesser_end, inner))
    return inner;
  if (dwarfs(all.max, {all.min, inner.max})) return {all.min, inner.max};
  return dwarfs(all.min, {inner.min, all.max}) ? ValueRange{inner.min, all.max} : all;
}

/// `fraction * (max - min)`, rounded down at each step. Fused multiply-add is exact by IEEE 754, so it gives
/// the same remainder everywhere.
BITFOLD_FN double absolute_bound(double fraction, ValueRange range) {
  const auto inwards = [](double rounded, double remainder) {
    return remainder < 0 && rounded > 0 ? bits_as<double>(bits_as<std::uint64_t>(rounded) - 1) : rounded;
  };
  const double width = range.max - range.min;
  const double min_part = range.max - width;
  const double remainder = (range.max - (width + min_part)) + (min_part - range.min);
  const double inner_width = width > DBL_MAX ? DBL_MAX : inwards(width, remainder);
  const double bound = rounded_product(fraction, inner_width);
  return bound > DBL_MAX ? DBL_MAX : inwards(bound, std::fma(fraction, inner_width, -bound));
}

/// Sets the bound and the quantiser's constants of one run.
BITFOLD_FN void resolve_range_bound(Precision& precision, double fraction, const Extremes& extremes,
                                    Type type) {
  const ValueRange range = range_of(extremes, type);
  precision.bound = absolute_bound(fraction, range);
  precision.mask_magnitude = HUGE_VAL;
  if (extremes.least != Extremes::kNoLeast) {
    const double least = value_of(extremes.least, type);
    const double greatest = value_of(extremes.greatest, type);
    precision.mask_magnitude =
        lesser(least < range.min ? -least : HUGE_VAL, greatest > range.max ? greatest : HUGE_VAL);
  }
  with_any_float(type, [&](auto layout) { Quantize::prepare<decltype(layout)>(precision); });
}

}  // namespace bitfold

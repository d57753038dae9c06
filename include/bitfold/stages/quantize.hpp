// quantize: floats to the nearest multiple of a step, within an absolute bound.
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/stage.hpp"

namespace bitfold {

struct Quantize : StageDefaults {
  static constexpr unsigned kId = 1;
  static constexpr std::string_view kName = "quantize";
  static constexpr Flow kTakes = Flow::floats;
  static constexpr Flow kGives = Flow::words;
  static constexpr Bound::Kind kBound = Bound::Kind::absolute;

  /// The step follows from the bound and the type alone, so that coding decoded data changes nothing.
  template <class Float>
  BITFOLD_FN static void prepare(Precision& precision) {
    using Real = typename Float::Real;
    using Bits = RealBits<Real>;
    // Within these, the step and its inverse are both normal numbers.
    constexpr double kLargest = sizeof(Real) == 4 ? 0x1p124 : 0x1p1020;
    precision.step = precision.inverse = precision.limit = 0;
    if (precision.bound < 1 / kLargest) return;
    const double bound = lesser(precision.bound, kLargest);
    const auto nearest = static_cast<Real>(bound);
    const Bits rounded_down = bits_as<Bits>(nearest) - (nearest > bound ? 1 : 0);
    Real step;
    if constexpr (Float::kBits == 16) {
      // Rounding to so few bits would push many values past the bound. Multiples of a power of two need no
      // rounding, and their errors are exact, so the bound itself is still allowed.
      step = 2 * bits_as<Real>(rounded_down & F32::kInfinity);
      precision.limit = rounded_down + 1;
    } else {
      // The margin absorbs the rounding of the decoded value, up to codes of 2^16 in f32.
      step = rounded_product(bits_as<Real>(rounded_down), Real{127.0 / 64});
      precision.limit = rounded_down;
    }
    precision.step = bits_as<Bits>(step);
    precision.inverse = bits_as<Bits>(1 / step);
  }

  /// A finite step never decodes to NaN, whose payload would differ between processors.
  template <class Float>
  BITFOLD_FN static bool is_legal_step(std::uint64_t step) {
    return step < (Float::kBits == 64 ? F64::kInfinity : F32::kInfinity);
  }

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    with_float<Word>(tile.type, [&](auto layout) {
      const Grid<decltype(layout)> grid(tile.precision);
      const auto fill = static_cast<Word>(tile.precision.fill);
      auto missed = tile.where([grid](Word word) { return !grid.is_near(word); });
      if (fill != 0) {
        missed = Masks<Tile>::either(missed, tile.where([grid, fill](Word word) {
          return (word == fill) | (grid.value(grid.code(word)) == fill);
        }));
      }
      Exceptions<Tile>::encode(
          tile, missed, [grid](Word word) { return grid.code(word); },
          [grid, fill](Word word) { return !grid.is_in_range(word) | (word == fill); });
    });
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    with_float<Word>(tile.type, [&](auto layout) {
      const Grid<decltype(layout)> grid(tile.precision);
      tile.map([grid](Word code) { return grid.value(code); });
    });
    Exceptions<Tile>::restore(tile);
  }

 private:
  template <class Real>
  using RealBits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;

  template <class Float>
  struct Grid {
    using Word = typename Float::Word;
    using Real = typename Float::Real;
    /// Codes are signed numbers of this many bits.
    static constexpr unsigned kCodeBits = sizeof(Real) == 8 ? 52 : 23;
    /// Adding this rounds to an integer, which then stands in the low bits of the sum.
    static constexpr Real kRounder = static_cast<Real>(Word{3} << (kCodeBits - 1));

    Real step, inverse, limit;

    BITFOLD_FN explicit Grid(const Precision& precision)
        : step(bits_as<Real>(static_cast<Word>(precision.step))),
          inverse(bits_as<Real>(static_cast<Word>(precision.inverse))),
          limit(bits_as<Real>(static_cast<Word>(precision.limit))) {}

    [[nodiscard]] BITFOLD_FN Word code(Word word) const {
      return bits_as<Word>(rounded_product(Float::to_real(word), inverse) + kRounder) -
             bits_as<Word>(kRounder);
    }
    [[nodiscard]] BITFOLD_FN Word value(Word code) const {
      const Real integer =
          bits_as<Real>((code & ((Word{1} << kCodeBits) - 1)) ^ bits_as<Word>(kRounder)) - kRounder;
      return Float::to_word(rounded_product(integer, step));
    }
    /// Uses the decoder's own arithmetic. The comparison is strict because the difference is rounded.
    [[nodiscard]] BITFOLD_FN bool is_near(Word word) const {
      return std::abs(Float::to_real(value(code(word))) - Float::to_real(word)) < limit;
    }
    [[nodiscard]] BITFOLD_FN bool is_in_range(Word word) const {
      return std::abs(rounded_product(Float::to_real(word), inverse)) < kRounder / 3 - 1;
    }
  };
};

}  // namespace bitfold

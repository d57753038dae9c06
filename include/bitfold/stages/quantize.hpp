// quantize: floats to the nearest multiple of a step, within an absolute bound.
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/stage.hpp"

namespace bitfold {

struct Quantize : StageDefaults {
  static constexpr unsigned kId = 1;
  static constexpr std::string_view kName = "quantize";
  static constexpr std::string_view kSummary = "Rounds to multiples of a step, within an absolute bound";
  static constexpr Flow kTakes = Flow::floats;
  static constexpr Bound::Kind kBound = Bound::Kind::absolute;

  /// The step follows from the bound and the type alone, so that coding decoded data changes nothing.
  template <class Float>
  BITFOLD_FN static void prepare(Precision& precision) {
    using Real = typename Float::Real;
    using Bits = RealBits<Real>;
    // Within these, the step and its inverse are both normal numbers.
    constexpr double kLargest = sizeof(Real) == 4 ? 0x1p124 : 0x1p1020;
    precision.step = precision.inverse = precision.limit = precision.sure_below = 0;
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
      // The margin absorbs the rounding of the decoded value; see `sure_magnitude`.
      step = rounded_product(bits_as<Real>(rounded_down), Real{63.0 / 32});
      precision.limit = rounded_down;
    }
    precision.step = bits_as<Bits>(step);
    precision.inverse = bits_as<Bits>(1 / step);
    precision.sure_below =
        bits_as<Bits>(lesser(sure_magnitude<Float>(step, static_cast<Bits>(precision.fill)),
                             static_cast<Real>(precision.mask_magnitude)));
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
      const Grid<decltype(layout)> grid(*tile.precision);
      const auto code = [grid](Word word) { return grid.code(word); };
      if (BITFOLD_MOSTLY(tile.all([grid](Word word) { return grid.is_sure(word); }))) {
        tile.map(code);
        return Exceptions<Tile>::push_none(tile);
      }
      // With no fill value this is infinity, which is wild anyway and which nothing near decodes to.
      const Word fill = tile.precision->fill != 0 ? static_cast<Word>(tile.precision->fill)
                                                  : Word{decltype(layout)::kInfinity};
      const auto reach = reach_in(tile, grid);
      Exceptions<Tile>::encode(
          tile, tile.where([grid](Word word) { return !grid.is_sure(only_here(word)); }), code,
          [grid, fill](Word word) {
            return either(!grid.is_near(word), grid.value(grid.code(word)) == fill);
          },
          [grid, fill, reach](Word word) { return either(!(grid.magnitude(word) < reach), word == fill); });
    });
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t /*settings*/) {
    using Word = typename Tile::Word;
    with_float<Word>(tile.type, [&](auto layout) {
      const Grid<decltype(layout)> grid(*tile.precision);
      tile.map([grid](Word code) { return grid.value(code); });
    });
    Exceptions<Tile>::restore(tile);
  }

  /// What one value decodes to.
  template <class Float>
  BITFOLD_FN static typename Float::Word rounded(typename Float::Word word, const Precision& precision) {
    const Grid<Float> grid(precision);
    const auto reach = grid.step < kLargestMaskedStep
                           ? lesser<typename Float::Real>(grid.reach(precision), kLeastMask)
                           : grid.reach(precision);
    const auto value = grid.value(grid.code(word));
    const bool is_fill = precision.fill != 0 && (word == precision.fill || value == precision.fill);
    return grid.magnitude(word) < reach && grid.is_near(word) && !is_fill ? value : word;
  }

 private:
  template <class Real>
  using RealBits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;

  /// A longer step shows that the data itself is as large as masks are.
  static constexpr float kLargestMaskedStep = 0x1p50F;

  /// Below this magnitude no value can miss the bound, overflow or meet the fill value, so none needs to be
  /// checked. Coding and decoding round three times, which moves a value by at most 3 * 2^-24 of itself in
  /// f32; the margin is 1/126 of a step, which that reaches at 44,384 steps. f64 has 29 more bits.
  template <class Float, class Real>
  BITFOLD_FN static Real sure_magnitude(Real step, typename Float::Word fill) {
    constexpr Real kSureSteps = Float::kBits == 16 ? 0x1p21 : Float::kBits == 32 ? 44000 : 44000 * 0x1p29;
    const Real nearest_hazard = Float::to_real(fill != 0 ? fill & (Float::kSign - 1) : Float::kInfinity - 1);
    const Real sure =
        lesser(rounded_product(step, kSureSteps), nearest_hazard - rounded_product(step, Real{2}));
    return step < kLargestMaskedStep ? lesser(sure, Real{kLeastMask}) : sure;
  }

  /// The magnitude from which the tile's values get no code.
  template <class Tile, class Grid>
  BITFOLD_FN static typename Grid::Real reach_in(Tile& tile, const Grid& grid) {
    const auto reach = grid.reach(*tile.precision);
    if (BITFOLD_MOSTLY(reach <= kLeastMask || grid.step >= kLargestMaskedStep)) return reach;
    const auto is_huge = [reach](auto word) {
      return Grid::magnitude(word) >= kLeastMask && Grid::magnitude(word) < reach;
    };
    return Exceptions<Tile>::are_few(tile, is_huge) ? kLeastMask : reach;
  }

  template <class Float>
  struct Grid {
    using Word = typename Float::Word;
    using Real = typename Float::Real;
    /// Safely inside what `nearest_integer` takes.
    static constexpr Real kMostSteps = (sizeof(Real) == 8 ? 0x1p51 : 0x1p22) - 4;

    Real step, inverse, limit, sure_below;

    BITFOLD_FN explicit Grid(const Precision& precision)
        : step(bits_as<Real>(static_cast<Word>(precision.step))),
          inverse(bits_as<Real>(static_cast<Word>(precision.inverse))),
          limit(bits_as<Real>(static_cast<Word>(precision.limit))),
          sure_below(bits_as<Real>(static_cast<Word>(precision.sure_below))) {}

    [[nodiscard]] BITFOLD_FN Word code(Word word) const {
      return nearest_integer(rounded_product(Float::to_real(word), inverse));
    }
    [[nodiscard]] BITFOLD_FN Word value(Word code) const {
      return Float::to_word(rounded_product(real_from(code), step));
    }
    [[nodiscard]] BITFOLD_FN Real reach(const Precision& precision) const {
      return lesser(rounded_product(step, kMostSteps), static_cast<Real>(precision.mask_magnitude));
    }
    [[nodiscard]] BITFOLD_FN bool is_sure(Word word) const { return magnitude(word) < sure_below; }
    /// Uses the decoder's own arithmetic. The comparison is strict because the difference is rounded.
    [[nodiscard]] BITFOLD_FN bool is_near(Word word) const {
      return std::abs(Float::to_real(value(code(word))) - Float::to_real(word)) < limit;
    }
    [[nodiscard]] BITFOLD_FN static Real magnitude(Word word) { return std::abs(Float::to_real(word)); }
  };
};

}  // namespace bitfold

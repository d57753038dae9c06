// alp: floats that are short decimals, as the integers that spell them. Lossless: the rest are exceptions.
//
// The method is that of "ALP: Adaptive Lossless floating-Point Compression" (Afroozeh, Kuffo and Boncz).
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/stage.hpp"

namespace bitfold {

struct Alp : StageDefaults {
  static constexpr unsigned kId = 11;
  static constexpr std::string_view kName = "alp";
  static constexpr bool kIsCostly = true;
  static constexpr Flow kTakes = Flow::floats;
  static constexpr bool accepts(Type type) { return type == Type::f32 || type == Type::f64; }

  /// A value is scaled by 10^e and then by 10^-(e - digits). How these round decides how many values come
  /// back exactly, and for f64 an e of 14 nearly always does best.
  static constexpr std::array<Parameter, 2> kParameters{
      {{"digits", 0, numerals(18)}, {"e", 5, numerals(18), 14}}};

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    const auto scale = Scale<Word>::of(settings);
    const auto misses = [scale](Word word) { return scale.value(scale.code(word)) != word; };
    Exceptions<Tile>::encode_wild(tile,
                                  tile.map_unless([scale](Word word) { return scale.code(word); }, misses));
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    tile.map([scale = Scale<Word>::of(settings)](Word code) { return scale.value(code); });
    Exceptions<Tile>::restore(tile);
  }

  /// Between values and codes, for the exponents e and f.
  template <class Word>
  struct Scale {
    using Real = std::conditional_t<sizeof(Word) == 8, double, float>;
    Real e_up, f_up, e_down, f_down;

    /// These powers are exact, so one division gives the literal 10^-k.
    BITFOLD_FN Scale(unsigned e, unsigned f)
        : e_up(power_of_ten(e)), f_up(power_of_ten(f)), e_down(1 / e_up), f_down(1 / f_up) {}

    BITFOLD_FN static Scale of(std::uint32_t settings) {
      constexpr unsigned kLargest = sizeof(Word) == 8 ? 17 : 9;
      const unsigned digits = lesser(settings & 31, unsigned{kLargest});
      const unsigned e = greater(digits, lesser(settings >> 5, unsigned{kLargest}));
      return {e, e - digits};
    }

    BITFOLD_FN static Real power_of_ten(unsigned exponent) {
      Real power = 1;
      Real square = 10;
      BITFOLD_UNROLL
      for (unsigned bit = 1; bit < 32; bit *= 2, square *= square)
        power *= (exponent & bit) != 0 ? square : 1;
      return power;
    }

    [[nodiscard]] BITFOLD_FN Word code(Word word) const {
      return nearest_integer(rounded_product(rounded_product(bits_as<Real>(word), e_up), f_down));
    }
    [[nodiscard]] BITFOLD_FN Word value(Word code) const { return scaled(real_from(code)); }
    [[nodiscard]] BITFOLD_FN Word scaled(Real code) const {
      return bits_as<Word>(rounded_product(rounded_product(code, f_up), e_down));
    }
  };
};

}  // namespace bitfold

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
  static constexpr std::string_view kSummary = "Lossless: decimals as the integers that spell them";
  static constexpr unsigned kHandicap = 3;
  static constexpr Flow kTakes = Flow::floats;
  static constexpr bool accepts(Type type) { return type == Type::f32 || type == Type::f64; }

  /// A value is scaled by 10^e and then by 10^-(e - digits). How these round decides how many values come
  /// back exactly, and for f64 an e of 14 nearly always does best.
  static constexpr std::array<Parameter, 2> kParameters{
      {Parameter::numbers("digits", 0, 0, 17), {.name = "e", .shift = 5, .wide_guess = 14, .most = 17}}};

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

    /// Both are at most 22, or 10 for f32.
    BITFOLD_FN Scale(unsigned e, unsigned f) : e_up(up(e)), f_up(up(f)), e_down(down(e)), f_down(down(f)) {}

    // Plain arrays: nvcc 13.0 leaves a static object with a constexpr constructor as zeros.
    BITFOLD_FN static Real up(unsigned k) {
      static constexpr Real kPowers[]{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
      return kPowers[k];
    }
    BITFOLD_FN static Real down(unsigned k) {
      static constexpr Real kPowers[]{1e-0,  1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,
                                      1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15,
                                      1e-16, 1e-17, 1e-18, 1e-19, 1e-20, 1e-21, 1e-22};
      return kPowers[k];
    }

    BITFOLD_FN static Scale of(std::uint32_t settings) {
      constexpr unsigned kLargest = sizeof(Word) == 8 ? 17 : 9;
      const unsigned digits = lesser(settings & 31, unsigned{kLargest});
      const unsigned e = greater(digits, lesser(settings >> 5, unsigned{kLargest}));
      return {e, e - digits};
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

// Between an array's values and the 32-bit words that bare streams hold. Floats round as the other systems
// round them. Unlike in a frame, a value with no code cannot be stored apart, and so is refused.
#pragma once

#include <cmath>

#include "bare/fault.hpp"

namespace bitfold::bare {

struct Steps {
  double step = 0;  ///< This and the next are exact in the array's type.
  double inverse = 0;
  double most = 0;  ///< No value has this many steps.
  bool rounds_as_cuszp = false;
};

/// Codes values, and remembers how well that went.
template <class Element>
class Quantizer {
 public:
  static constexpr bool kIsFloat = std::is_floating_point_v<Element>;
  using Real = std::conditional_t<kIsFloat, Element, float>;
  /// The bits of a magnitude, which compare as it does and put NaN above infinity.
  using Magnitude = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;

  BITFOLD_FN explicit Quantizer(const Steps& steps)
      : step_(static_cast<Real>(steps.step)),
        inverse_(static_cast<Real>(steps.inverse)),
        most_(static_cast<Real>(steps.most)),
        rounds_as_cuszp_(steps.rounds_as_cuszp) {}

  /// Calls f(code), where code(value) is a function that is free of branches.
  template <class F>
  BITFOLD_FN void with_coder(F f) {
    if constexpr (!kIsFloat) {
      f([](Element value) { return static_cast<std::uint32_t>(value); });
    } else if (rounds_as_cuszp_) {
      f([this](Real value) BITFOLD_INLINED { return code<true>(value); });
    } else {
      f([this](Real value) BITFOLD_INLINED { return code<false>(value); });
    }
  }

  [[nodiscard]] BITFOLD_FN Element value(std::uint32_t code) const {
    if constexpr (kIsFloat) return rounded_product(static_cast<Real>(static_cast<std::int32_t>(code)), step_);
    return static_cast<Element>(code);
  }

  [[nodiscard]] BITFOLD_FN bool has_refused() const { return worst_ >= bits_as<Magnitude>(kInfinity); }
  [[nodiscard]] BITFOLD_FN Magnitude worst() const { return worst_; }

  BITFOLD_FN static void report_worst(Magnitude worst, Outcome& outcome) {
    if (worst < bits_as<Magnitude>(kInfinity))
      raise_atomically(outcome.largest_error, double{bits_as<Real>(worst)});
  }

  /// Reports the value if it has no code.
  BITFOLD_FN void examine(Element value, std::uint64_t index, Outcome& outcome) const {
    Quantizer alone = *this;
    alone.worst_ = 0;
    alone.with_coder([value](auto code) { code(value); });
    if (!alone.has_refused()) return;
    const Real magnitude = std::abs(static_cast<Real>(value));
    using Kind = Fault::Kind;
    Fault{magnitude < kInfinity    ? Kind::too_large
          : magnitude == kInfinity ? Kind::infinite
                                   : Kind::not_a_number,
          index}
        .report(outcome);
  }

 private:
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  template <bool AsCuszp>
  BITFOLD_FN std::uint32_t code(Real value) {
    const Real exact = rounded_product(value, inverse_);
    const bool fits = std::abs(exact) < most_;
    const Real steps = fits ? exact : 0;
    const auto code = static_cast<std::uint32_t>(AsCuszp ? static_cast<std::int32_t>(steps + Real{0.5}) -
                                                               (steps < Real{-0.5} ? 1 : 0)
                                                         : static_cast<std::int32_t>(std::rint(steps)));
    worst_ =
        greater(worst_, bits_as<Magnitude>(fits ? std::abs(this->value(code) - value) : Real{kInfinity}));
    return code;
  }

  Real step_, inverse_, most_;
  bool rounds_as_cuszp_;
  Magnitude worst_ = 0;
};

/// Calls `f` with a value of the C++ type that a bare stream reads this type as.
template <class F>
auto with_element(Type type, F f) {
  switch (type) {
    case Type::f32: return f(float{});
    case Type::f64: return f(double{});
    case Type::i16: return f(std::int16_t{});
    default: return f(std::int32_t{});
  }
}

}  // namespace bitfold::bare

#include "comparison.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "bitfold/bitfold.hpp"
#include "io/text.hpp"
#include "io/words.hpp"

namespace bitfold::cli {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double from_f16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double magnitude = fraction == 0 ? kInfinity : std::numeric_limits<double>::quiet_NaN();
  if (exponent < 31) magnitude = (exponent == 0 ? 2 * fraction : 1024 + fraction) * 0x1p-25 * (1 << exponent);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

double from_f32(std::uint32_t bits) { return std::bit_cast<float>(bits); }

/// The fill value as the array holds it; a header has the number that was given. NaN, which equals nothing,
/// stands for none.
double rounded_fill(const FrameHeader& header) {
  const double fill = header.fill_value.value_or(std::numeric_limits<double>::quiet_NaN());
  if (!std::isfinite(fill) || fill == 0) return fill;
  const auto rounded = [fill](int fraction_bits, int least_exponent) {
    const double ulp = std::ldexp(1.0, std::max(std::ilogb(fill), least_exponent) - fraction_bits);
    return std::nearbyint(fill / ulp) * ulp;
  };
  switch (header.spec.type) {
    case Type::f16: return rounded(10, -14);
    case Type::bf16: return rounded(7, -126);
    case Type::f32: return rounded(23, -126);
    default: return fill;
  }
}

bool is_signed(Type type) {
  return type != Type::u8 && type != Type::u16 && type != Type::u32 && type != Type::u64 &&
         type != Type::boolean;
}

/// Decides |x - y| <= factor * scale exactly, by comparing what rounding took from each side.
bool is_within_exactly(long double x, long double y, long double factor, long double scale) {
  if (x < y) std::swap(x, y);
  const long double error = x - y;
  const long double limit = factor * scale;
  if (error != limit) return error < limit;
  const long double y_part = x - error;
  const long double error_rest = (x - (error + y_part)) + (y_part - y);
  return error_rest <= std::fma(factor, scale, -limit);
}

/// For a finite `x` and a `y` with other bits.
bool keeps_bound(double x, double y, const Bound& bound) {
  if (bound.value == 0 || !std::isfinite(y)) return false;
  const bool pointwise = bound.kind == Bound::Kind::pointwise;
  if (pointwise && std::signbit(x) != std::signbit(y)) return false;
  const double scale = pointwise ? std::abs(x) : 1;
  // Rounding keeps order, so rounded sides that differ settle it.
  return std::abs(x - y) < bound.value * scale || is_within_exactly(x, y, bound.value, scale);
}

std::string index_text(std::uint64_t position, const Shape& shape) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return io::shape_text(index);
}

}  // namespace

void Comparison::TopTwo::add(double value) {
  if (value <= second) return;
  if (value > first) {
    *this = {value, first, 1};
  } else if (value == first) {
    ++first_count;
  } else {
    second = value;
  }
}

void Comparison::add(std::span<const std::byte> original, std::span<const std::byte> decoded) {
  const auto add_as = [&]<class Word>(Word, auto to_number) {
    add_values<Word>(original, decoded, to_number);
  };
  switch (const Type type = header_.spec.type) {
    case Type::f16: return add_as(std::uint16_t{}, [](auto bits) { return from_f16(bits); });
    case Type::bf16: return add_as(std::uint16_t{}, [](std::uint32_t bits) { return from_f32(bits << 16); });
    case Type::f32: return add_as(std::uint32_t{}, [](auto bits) { return from_f32(bits); });
    case Type::f64: return add_as(std::uint64_t{}, [](auto bits) { return std::bit_cast<double>(bits); });
    default:
      io::visit_word(type_bytes(type), [&]<class Word>(Word word) {
        add_as(word, [has_sign = is_signed(type)](Word bits) -> long double {
          if (has_sign) return static_cast<std::make_signed_t<Word>>(bits);
          return bits;
        });
      });
  }
}

template <class Word, class ToNumber>
void Comparison::add_values(std::span<const std::byte> original, std::span<const std::byte> decoded,
                            ToNumber to_number) {
  // Wide enough that no error or square overflows.
  using Wide = std::conditional_t<sizeof(Word) == 8, long double, double>;
  const Bound bound = header_.bound;
  const double fill = rounded_fill(header_);
  const std::size_t count = original.size() / sizeof(Word);
  Wide error_sum = 0;
  Wide square_sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto x_bits = io::load_word<Word>(&original[i * sizeof(Word)]);
    const auto y_bits = io::load_word<Word>(&decoded[i * sizeof(Word)]);
    const auto x = static_cast<double>(to_number(x_bits));
    const auto y = static_cast<double>(to_number(y_bits));
    if (!std::isfinite(x) || (x == fill && std::signbit(x) == std::signbit(fill))) {
      if (x_bits != y_bits)
        note_violation(position_ + i, x, y, "NaN, infinities and the fill value return exactly");
      continue;
    }
    ++measured_count_;
    highest_.add(x);
    lowest_.add(-x);
    if (x_bits == y_bits) continue;

    if (!keeps_bound(x, y, bound)) {
      note_violation(position_ + i, x, y, bound.value == 0 ? "the frame is lossless" : "outside the bound");
    } else if (y == fill && fill != 0) {
      note_violation(position_ + i, x, y, "no other value may decode to the fill value");
    }
    const Wide error = std::isnan(y)
                           ? kInfinity
                           : static_cast<Wide>(to_number(y_bits)) - static_cast<Wide>(to_number(x_bits));
    const auto magnitude = static_cast<double>(std::abs(error));
    error_sum += error;
    square_sum += error * error;
    largest_ = std::max(largest_, magnitude);
    if (bound.kind == Bound::Kind::pointwise)
      largest_relative_ = std::max(largest_relative_, magnitude / std::abs(x));
  }
  position_ += count;
  error_sum_ += error_sum;
  square_sum_ += square_sum;
}

void Comparison::note_violation(std::uint64_t position, double original, double decoded,
                                std::string_view promise) {
  if (violation_count_++ > 0) return;
  first_violation_ = "at " + index_text(position, header_.spec.shape) + ", " + io::exact_digits(original) +
                     " decodes to " + io::exact_digits(decoded) + " (" + std::string(promise) + ')';
}

ErrorSummary Comparison::summary() const {
  if (square_sum_ == 0) return {.psnr_db = kInfinity};

  // The library's rule for masks needs only these four values; it skips those that are still infinite.
  const double extremes[] = {highest_.first, highest_.second, -lowest_.first, -lowest_.second};
  const ValueRange range =
      value_range({extremes, {Type::f64, {std::size(extremes)}}}, {}, {.device = Device::cpu});
  const std::uint64_t mask_count = (highest_.first > range.max ? highest_.first_count : 0) +
                                   (-lowest_.first < range.min ? lowest_.first_count : 0);
  const auto count = static_cast<long double>(std::max<std::uint64_t>(measured_count_ - mask_count, 1));
  const long double peak = static_cast<long double>(range.max) - range.min;
  return {.largest = largest_,
          .largest_relative = largest_relative_,
          .bias = static_cast<double>(error_sum_ / count),
          .psnr_db = static_cast<double>(20 * std::log10(peak) - 10 * std::log10(square_sum_ / count))};
}

void Comparison::check() const {
  if (violation_count_ == 0) return;
  throw Error(Status::damaged, "does not match the original in " + std::to_string(violation_count_) + " of " +
                                   std::to_string(position_) + " values; " + first_violation_);
}

}  // namespace bitfold::cli

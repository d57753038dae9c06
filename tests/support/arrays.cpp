#include "support/arrays.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "bitfold/engine/elements.hpp"

namespace bitfold::test {
namespace {

/// The mean of one wave along each axis that is longer than 1, for every value.
std::vector<double> waves(const Shape& shape, Random& random) {
  const auto long_axes = std::ranges::count_if(shape, [](std::uint64_t extent) { return extent > 1; });
  std::vector<double> sums{0};
  for (const std::uint64_t extent : shape) {
    if (extent == 1) continue;
    const double phase = 3 * random.real();
    const double frequency = 0.07 + 0.02 * random.real();
    std::vector<double> wave(extent);
    for (std::size_t i = 0; i < extent; ++i) {
      wave[i] = std::sin(phase + frequency * static_cast<double>(i)) / static_cast<double>(long_axes);
    }
    std::vector<double> longer;
    longer.reserve(sums.size() * extent);
    for (const double sum : sums) {
      for (const double term : wave) longer.push_back(sum + term);
    }
    sums = std::move(longer);
  }
  return sums;
}

bool is_unsigned(Type type) { return type <= Type::u64 || type == Type::boolean; }

double half_value(std::uint64_t word) {
  const auto exponent = static_cast<int>(word >> 10 & 31);
  const auto mantissa = static_cast<double>(word & 1023);
  const double magnitude = exponent == 31  ? (mantissa == 0 ? INFINITY : NAN)
                           : exponent == 0 ? mantissa * 0x1p-24
                                           : (1024 + mantissa) * (1 << exponent) * 0x1p-25;
  return word >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace

std::uint64_t Random::bits() {
  std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31;
}

double Random::real() { return static_cast<double>(static_cast<std::int64_t>(bits()) >> 11) * 0x1p-52; }

FloatBits::FloatBits(Type type)
    : mantissa_bits(type == Type::f16    ? 10
                    : type == Type::bf16 ? 7
                    : type == Type::f32  ? 23
                                         : 52),
      sign(std::uint64_t{1} << (8 * type_bytes(type) - 1)),
      infinity(sign - (std::uint64_t{1} << mantissa_bits)) {}

Array::Array(ArraySpec array_spec)
    : spec(std::move(array_spec)), bytes(spec.byte_count()), element_bytes_(type_bytes(spec.type)) {}

Array::Array(Type type, Shape shape) : Array(ArraySpec{type, std::move(shape)}) {}

ArrayView Array::view() const { return {bytes.data(), spec}; }

std::uint64_t Array::word(std::size_t index) const {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes.at(index * element_bytes_), element_bytes_);
  return word;
}

void Array::set_word(std::size_t index, std::uint64_t word) {
  std::memcpy(&bytes.at(index * element_bytes_), &word, element_bytes_);
}

long double Array::value(std::size_t index) const {
  const std::uint64_t bits = word(index);
  switch (spec.type) {
    case Type::f16: return half_value(bits);
    case Type::bf16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case Type::f32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case Type::f64: return std::bit_cast<double>(bits);
    default: throw std::logic_error("only floats have a value");
  }
}

void Array::set(std::size_t index, double value) {
  if (!is_float(spec.type)) return set_word(index, static_cast<std::uint64_t>(std::llround(value)));
  with_any_float(spec.type, [&]<class Float>(Float) {
    set_word(index, std::isnan(value) ? Float::kInfinity | Float::kSmallestNormal / 2
                                      : Float::to_word(static_cast<typename Float::Real>(value)));
  });
}

Array array_of(Type type, const std::vector<double>& values) {
  Array array(type, {values.size()});
  for (std::size_t i = 0; i < values.size(); ++i) array.set(i, values[i]);
  return array;
}

Array column(Type type, std::size_t count, const std::function<std::uint64_t(std::size_t)>& word_at) {
  Array array(type, {count});
  for (std::size_t i = 0; i < count; ++i) array.set_word(i, word_at(i));
  return array;
}

Array constant(Type type, const Shape& shape, double value) {
  Array array(type, shape);
  if (array.size() > 0) array.set(0, value);
  Bytes& bytes = array.bytes;
  for (std::size_t done = type_bytes(type); done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
  return array;
}

Array noise(Type type, const Shape& shape, std::uint64_t seed) {
  Array array(type, shape);
  Random random(seed);
  for (std::size_t at = 0; at < array.bytes.size(); at += 8) {
    const std::uint64_t bits = random.bits();
    std::memcpy(&array.bytes[at], &bits, std::min<std::size_t>(8, array.bytes.size() - at));
  }
  return array;
}

Array smooth(Type type, const Shape& shape, std::uint64_t seed, double amplitude, double offset) {
  Array array(type, shape);
  Random random(seed);
  const std::vector<double> field = waves(shape, random);
  if (is_unsigned(type)) offset += 1.01 * amplitude;
  for (std::size_t i = 0; i < array.size(); ++i) {
    array.set(i, offset + amplitude * (field[i] + 0.002 * random.real()));
  }
  return array;
}

Array rough(Type type, const Shape& shape, std::uint64_t seed) {
  Array array = smooth(type, shape, seed);
  Random random(~seed);
  const std::size_t count = array.size();
  if (count == 0) return array;
  const std::size_t zeros = random.below(count);
  const std::size_t gap = random.below(count);
  for (std::size_t i = 0; i < count / 5; ++i) {
    array.set_word((zeros + i) % count, 0);
    if (is_float(type) && i < count / 9) array.set((gap + i) % count, NAN);
  }
  for (std::size_t i = 0; i < count / 150; ++i) {
    const std::size_t place = random.below(count);
    array.set_word(place, random.bits());
  }
  return array;
}

Array patchy(Type type, const Shape& shape) {
  constexpr std::size_t kPatchCount = 24;
  Array array = constant(type, shape, 5);
  for (std::size_t i = 0; i < kPatchCount; ++i) {
    const Bytes patch = smooth(type, {3000}, i).bytes;
    const std::size_t first_value = (array.size() - 3000) * i / (kPatchCount - 1);
    std::memcpy(&array.bytes[first_value * type_bytes(type)], patch.data(), patch.size());
  }
  return array;
}

Array with_mask(Array array, double mask_value) {
  Random random(7);
  const std::vector<double> height = waves(array.spec.shape, random);
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (height[i] > 0.2) array.set(i, mask_value);
  }
  return array;
}

Array slice(const Array& array, const Region& region) {
  const Shape& shape = array.spec.shape;
  ArraySpec spec = array.spec;
  for (std::size_t axis = 0; axis < region.size(); ++axis)
    spec.shape[axis] = region[axis].end - region[axis].begin;
  Array part(spec);
  for (std::size_t i = 0; i < part.size(); ++i) {
    std::size_t source = 0;
    std::size_t stride = 1;
    std::size_t rest = i;
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      source += (rest % spec.shape[axis] + (axis < region.size() ? region[axis].begin : 0)) * stride;
      rest /= spec.shape[axis];
    }
    part.set_word(i, array.word(source));
  }
  return part;
}

}  // namespace bitfold::test

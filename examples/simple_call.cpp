// Compresses an array within an error bound and restores it. The same calls take device pointers.
#include <algorithm>
#include <bitfold/bitfold.hpp>
#include <cmath>
#include <iostream>

int main() try {
  constexpr double kError = 1e-3;
  std::vector<float> field;
  for (int y = 0; y < 300; ++y) {
    for (int x = 0; x < 400; ++x) field.push_back(std::sin(float(x) / 50) * std::cos(float(y) / 30));
  }

  const bitfold::ArrayView array{field.data(), {bitfold::Type::f32, {300, 400}}};
  const bitfold::Buffer frame = bitfold::compress(array, {.bound = bitfold::Bound::absolute(kError)});

  std::vector<float> restored(field.size());
  bitfold::decompress(frame, std::as_writable_bytes(std::span(restored)));

  std::cout << array.spec.byte_count() << " bytes became " << frame.size() << '\n';
  const auto is_close = [](double before, double after) { return std::abs(before - after) <= kError; };
  return std::ranges::equal(field, restored, is_close) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

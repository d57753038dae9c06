// Describes a column of prices that some other system encoded, and decodes a slice of it. Buffers in device
// memory take the same calls.
#include <array>
#include <bitfold/bitfold.hpp>
#include <iostream>
#include <vector>

using bitfold::Tree;
using bitfold::Type;

int main() try {
  // Four runs, each a code for one of three prices in cents above 100. One value is not a decimal.
  const std::array<std::uint16_t, 4> ends{1000, 1003, 1005, 3000};
  const std::array<std::uint8_t, 4> codes{2, 0, 1, 2};
  const std::array<std::int64_t, 3> cents{25, 50, 399};
  const std::array<std::uint16_t, 1> odd_places{1001};
  const std::array<double, 1> odd_values{1.0 / 3};

  const auto load = [](Type type, const auto& values) {
    return Tree::load(type, std::as_bytes(std::span(values)));
  };
  const Tree prices = load(Type::i64, cents).frame_of_reference(100).alp(14, 12);
  const Tree runs = Tree::run_end(load(Type::u16, ends), load(Type::u8, codes), 3000);
  const Tree column =
      Tree::dictionary(runs, prices).patched(load(Type::u16, odd_places), load(Type::f64, odd_values));

  std::vector<double> values(6);
  bitfold::decode(column.slice(999, 1005), std::as_writable_bytes(std::span(values)));
  for (const double value : values) std::cout << value << '\n';
  return values == std::vector{4.99, 1.25, 1.0 / 3, 1.25, 1.5, 1.5} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

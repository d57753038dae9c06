// Writes a smooth 3-D field of 64 MiB as a .npy file, for `make demo`.
#include <cmath>
#include <iostream>

#include "io/file_sink.hpp"
#include "io/npy.hpp"

namespace {

constexpr std::uint64_t kSide = 256;

/// Eddies of several sizes: the larger ones are stronger, and bend the smaller ones.
float swirl(float x, float y, float z) {
  float sum = 0;
  for (const float size : {40.F, 15.F, 6.F}) {
    sum += size / 40 * std::sin(x / size + sum + std::cos(y / size)) * std::cos(z / size - sum);
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: generate_field OUT.npy");
  bitfold::io::FileSink file(argv[1], /*force=*/true);
  file.write(bitfold::io::make_npy_header({bitfold::Type::f32, {kSide, kSide, kSide}}));

  std::vector<float> plane(kSide * kSide);
  for (std::uint64_t z = 0; z < kSide; ++z) {
    for (std::uint64_t y = 0; y < kSide; ++y) {
      for (std::uint64_t x = 0; x < kSide; ++x) plane[y * kSide + x] = swirl(float(x), float(y), float(z));
    }
    file.write(std::as_bytes(std::span(plane)));
  }
  file.commit();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// The bytes of bare streams.
#include <cmath>

#include "support/layouts.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(BarePlanes);
BITFOLD_SUITE_ON_EACH_DEVICE(BareCells);
BITFOLD_SUITE_ON_EACH_DEVICE(BareBp32);
BITFOLD_SUITE_ON_EACH_DEVICE(BareFloats);

std::string planes_format(std::uint64_t block, bool selects_outliers) {
  return "planes:" + std::to_string(block) + (selects_outliers ? ":outlier" : ":plain");
}

std::string sides_text(const Sides& sides) {
  return std::to_string(sides[0]) + "x" + std::to_string(sides[1]) + "x" + std::to_string(sides[2]);
}

Bytes bytes_from(std::initializer_list<unsigned> numbers) {
  Bytes bytes;
  for (const unsigned number : numbers) bytes.push_back(static_cast<std::byte>(number));
  return bytes;
}

/// Blocks of every rate, some of zeros, and some whose first value stands out.
Array blocks_of(Type type, std::size_t count, std::size_t block, Random& random) {
  const std::uint64_t bits = 8 * type_bytes(type);
  std::uint64_t width = 0;
  return column(type, count, [&](std::size_t i) -> std::uint64_t {
    if (i % block == 0) width = random.below(3) == 0 ? random.below(bits + 1) : random.below(7);
    const std::uint64_t own = i % block == 0 && random.below(2) == 0 ? random.below(bits + 1) : width;
    return own == 0 ? 0 : static_cast<std::uint64_t>(static_cast<std::int64_t>(random.bits()) >> (64 - own));
  });
}

TEST_P(BarePlanes, StoreAnOutlierApart) {
  const Array array = column(Type::i32, 32, [](std::size_t i) {
    return i == 0 ? 1000 : i == 1 ? 1 : i == 2 ? -2 : 0;
  });
  expect_stream(device(), array, {"planes:32:outlier"},
                bytes_from({2, 3, 0xE8, 3, 4, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0}), array);
}

TEST_P(BarePlanes, TakeEveryBlockSize) {
  Random random(1);
  const bool takes_all = is_full_run() || device() == Device::cpu || !is_emulated();
  for (std::uint64_t block = 1; block <= 1024 && !HasFailure(); ++block) {
    if (!takes_all && block > 9 && block % 96 != 0 && (block & (block - 1)) != 0 && random.below(40) != 0)
      continue;
    for (const bool selects_outliers : {false, true}) {
      const Array array = blocks_of(random.below(2) == 0 ? Type::i16 : Type::i32,
                                    random.below(std::min(600 * block, 20'000UL)), block, random);
      expect_stream(device(), array, {planes_format(block, selects_outliers)},
                    reference_planes(integers_of(array), block, selects_outliers), array);
    }
  }
}

TEST_P(BarePlanes, KeepTheLeastInteger) {
  for (const Type type : {Type::i16, Type::i32}) {
    const std::uint64_t bits = 8 * type_bytes(type);
    const Array array =
        column(type, 96, [&](std::size_t i) { return i == 0 || i == 40 ? 1ULL << (bits - 1) : i % 3; });
    EXPECT_EQ(reference_planes(integers_of(array), 32, false).front(), static_cast<std::byte>(bits));
    for (const bool selects_outliers : {false, true}) {
      expect_stream(device(), array, {planes_format(32, selects_outliers)},
                    reference_planes(integers_of(array), 32, selects_outliers), array);
    }
  }
}

TEST_P(BarePlanes, OfManyTilesFindTheirPlaces) {
  Random random(2);
  const Array array = blocks_of(Type::i32, is_emulated() ? 400'000 : 5'000'000, 64, random);
  expect_stream(device(), array, {"planes:64:outlier"}, reference_planes(integers_of(array), 64, true),
                array);
}

Sides random_cell(Random& random) {
  const bool is_regular = random.below(3) > 0;
  for (;;) {
    Sides cell;
    for (std::uint64_t& side : cell)
      side = random.below(4) == 0 ? 1
             : is_regular         ? 1U << random.below(8)
                                  : 1 + random.below(random.below(4) == 0 ? 255 : 9);
    if (cell[0] * cell[1] * cell[2] <= 1024) return cell;
  }
}

TEST_P(BareCells, OfAnyShapeGoWithAnyBlock) {
  Random random(3);
  for (int i = 0; i < (is_emulated() ? 150 : 1500) && !HasFailure(); ++i) {
    const Sides cell = random_cell(random);
    Sides extent;
    for (std::size_t axis = 0; axis < 3; ++axis)
      extent[axis] = cell[axis] * random.below(axis == 2 ? 6 : 3) +
                     (random.below(2) == 0 ? cell[axis] : 1 + random.below(cell[axis]));
    const Type type = random.below(3) == 0 ? Type::i16 : Type::i32;
    const Shape shape(extent.begin(), extent.end());
    const Array array =
        random.below(5) == 0 ? noise(type, shape, random.bits()) : smooth(type, shape, random.bits());
    const bool predicts = random.below(5) > 0;
    const Integers residuals = reference_cells(integers_of(array), extent, cell, predicts,
                                               8 * static_cast<unsigned>(type_bytes(type)));
    const std::string pipeline =
        "tiled_lorenzo(tile=" + sides_text(cell) + (predicts ? ")" : ", predict=false)");
    if (random.below(6) == 0) {
      expect_stream(device(), array, {"raw", {}, pipeline},
                    column(type, residuals.size(), [&](std::size_t k) { return residuals[k]; }).bytes, array);
      continue;
    }
    const std::uint64_t block = random.below(5) == 0 ? 1 + random.below(200) : 32U << random.below(6);
    expect_stream(device(), array, {planes_format(block, i % 2 == 0), {}, pipeline},
                  reference_planes(residuals, block, i % 2 == 0), array);
  }
}

TEST_P(BareCells, FollowTheRankOrAGivenShape) {
  struct Case {
    Shape shape;
    const char* pipeline;
    Sides extent, cell;
  };
  for (const auto& [shape, pipeline, extent, cell] :
       std::vector<Case>{{{}, "tiled_lorenzo", {1, 1, 1}, {1, 1, 64}},
                         {{0, 5}, "tiled_lorenzo", {1, 0, 5}, {1, 8, 8}},
                         {{1500}, "tiled_lorenzo", {1, 1, 1500}, {1, 1, 64}},
                         {{30, 50}, "tiled_lorenzo | planes(block=64, outlier=true)", {1, 30, 50}, {1, 8, 8}},
                         {{5, 6, 50}, "tiled_lorenzo", {5, 6, 50}, {4, 4, 4}},
                         {{3, 2, 5, 50}, "tiled_lorenzo", {6, 5, 50}, {4, 4, 4}},
                         {{1500}, "tiled_lorenzo(shape=30x50)", {1, 30, 50}, {1, 8, 8}},
                         {{30, 50}, "tiled_lorenzo(shape=5x6x50, tile=2x16)", {5, 6, 50}, {1, 2, 16}}}) {
    const Array array = smooth(Type::i32, shape);
    expect_stream(device(), array, {"planes:64:outlier", {}, pipeline},
                  reference_planes(reference_cells(integers_of(array), extent, cell, true, 32), 64, true),
                  array);
  }
}

TEST_P(BareFloats, RoundHalfToEvenBeforePlanes) {
  for (const Type type : {Type::f32, Type::f64}) {
    Array array = smooth(type, {6, 20, 72});
    for (std::size_t i = 0; i < 40; ++i) array.set(i, (static_cast<double>(i) - 20) / 8);
    Integers codes;
    Array decoded(array.spec);
    for (std::size_t i = 0; i < array.size(); ++i) {
      codes.push_back(std::llrint(array.value(i) * 4));
      decoded.set(i, static_cast<double>(codes.back()) / 4);
    }
    expect_stream(device(), array, {"planes:100:plain", Bound::absolute(0.125)},
                  reference_planes(codes, 100, false), decoded);
    for (const std::uint64_t block : {32U, 64U, 128U}) {
      expect_stream(device(), array, {planes_format(block, true), {}, "quantize(abs=0.125) | tiled_lorenzo"},
                    reference_planes(reference_cells(codes, {6, 20, 72}, {4, 4, 4}, true, 32), block, true),
                    decoded);
    }
  }
}

TEST_P(BareFloats, RoundAsCuszpDoesInItsStreams) {
  const std::vector<double> values{-2.5, -1.5, -0.75, -0.5, 0.25, 0.5, 1.5, 2.5};
  const std::vector<double> expected{-3, -2, -1, 0, 0, 1, 2, 3};
  for (const Type type : {Type::f32, Type::f64}) {
    Bytes stream(1024);
    stream.front() = std::byte{2};
    for (const unsigned plane : {0b1110'0000U, 0b1010'0101U, 0b1100'0011U}) {
      for (const std::byte byte : bytes_from({plane, 0, 0, 0})) stream.push_back(byte);
    }
    expect_stream(device(), array_of(type, values), {"cuszp:1d:fixed", Bound::absolute(0.5)}, stream,
                  array_of(type, expected));
  }
}

TEST_P(BareFloats, ReportTheirLargestErrorAndAnyRange) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const char* format :
         {"cuszp:1d:plain", "cuszp:2d:fixed", "cuszp:3d:outlier", "planes:32:plain", "raw"}) {
      const Array array = smooth(type, {7, 30, 44}, 1, 12, 900);
      const Block values(memory(), array.bytes);
      const bare::Compressed result =
          bare::compress({values.data(), array.spec}, {format, Bound::range(1e-4)});
      EXPECT_EQ(result.bound, inspect(encode(array, {Bound::range(1e-4)})).bound);
      const Array decoded =
          decode_bare({device()}, bytes_of(result.stream), array.spec, {format, result.bound});
      long double largest = 0;
      for (std::size_t i = 0; i < array.size(); ++i)
        largest = std::max(largest, std::abs(decoded.value(i) - array.value(i)));
      EXPECT_EQ(result.largest_error, largest) << format;
      constexpr double kSpacingOfFloats = 0x1p-14;
      EXPECT_NEAR(result.largest_error, result.bound.value, 2 * kSpacingOfFloats) << format;
    }
  }
}

void expect_every_form(Device device, const Array& array) {
  for (const bool is_prefixed : {false, true}) {
    for (const bool is_delta : {false, true}) {
      const bare::Options options{std::string(is_prefixed ? "bp32-prefixed" : "bp32") +
                                  (is_delta ? ":delta" : "")};
      const Bytes stream = reference_bp32(array, is_prefixed, is_delta);
      expect_stream(device, array, options, stream, array);
      EXPECT_EQ(bare::stored_spec(stream, options), array.spec);
    }
  }
}

TEST_P(BareBp32, TakesAnyLengthAndWidth) {
  Random random(4);
  for (const std::size_t count :
       {0U, 1U, 31U, 32U, 33U, 127U, 128U, 129U, 1023U, 1024U, 1025U, 8192U, 8193U, 70'001U}) {
    std::uint64_t width = 0;
    expect_every_form(device(), column(Type::u32, count, [&](std::size_t i) {
                        if (i % 32 == 0) width = count < 5000 ? random.below(33) : i / 32 % 33;
                        return width == 0 ? 0 : random.bits() >> (64 - width);
                      }));
  }
}

TEST_P(BareBp32, CarriesDifferencesThroughALongList) {
  Random random(5);
  std::uint64_t id = 0xFF00'0000;
  expect_every_form(device(), column(Type::u32, is_emulated() ? 300'000 : 3'000'000,
                                     [&](std::size_t) { return id += random.below(200); }));
}

TEST_P(BareBp32, FollowsTheTrueChainAmongPayloadsThatLookLikeWidths) {
  const std::size_t count = is_emulated() ? 150'000 : 1'500'000;
  Random random(6);
  // Chains that run side by side for ever, that all join, and that are many.
  expect_every_form(device(), column(Type::u32, count, [](std::size_t i) { return i % 32 == 0 ? 200 : 8; }));
  expect_every_form(device(), column(Type::u32, count, [](std::size_t i) { return i % 5000 == 0 ? i : 0; }));
  expect_every_form(device(), column(Type::u32, count,
                                     [&](std::size_t i) { return i % 32 == 0 ? 128 : random.below(33); }));
  expect_every_form(device(), noise(Type::u32, {count / 4}));
}

}  // namespace
}  // namespace bitfold::test

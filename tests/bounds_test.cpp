// Error bounds on the values that break quantisers, and what must return exactly under any bound.
#include <cfloat>
#include <cmath>

#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(Bounds);
BITFOLD_SUITE_ON_EACH_DEVICE(MaskedValues);

/// Keeps the chooser from escaping into a lossless pipeline.
Options quantized(Bound bound, std::optional<double> fill_value = {}) {
  const bool is_pointwise = bound.kind == Bound::Kind::pointwise;
  return {bound, fill_value,
          is_pointwise ? "log_quantize | lorenzo | groups" : "quantize | lorenzo | groups"};
}

/// Among zeros, so that a tile still shrinks, and is not stored raw, if these are all exceptions.
Array diluted(const Array& array) {
  Array wider(array.spec.type, {(array.size() + 255) / 256 * 1024});
  for (std::size_t i = 0; i < array.size(); ++i) wider.set_word(i / 256 * 1024 + i % 256, array.word(i));
  return wider;
}

TEST_P(Bounds, HoldOnAndBesideBinEdges) {
  for (const Type type : kFloatTypes) {
    for (const double bound : {1e-3, 0.1, 0.25, 1.0, 3.0}) {
      // The step is 2E less a margin, or a power of two for the 16-bit types.
      for (const double half_step : {bound, bound * 63 / 64, std::exp2(std::floor(std::log2(bound)))}) {
        Array array(type, {5 * 400});
        for (std::size_t i = 0; i < array.size(); ++i) {
          const std::size_t edge = i / 5;
          array.set(i, (2 * static_cast<double>(edge) - 399) * half_step);
          array.set_word(i, array.word(i) + i % 5 - 2);
        }
        expect_round_trip(array, quantized(Bound::absolute(bound)));
      }
    }
  }
}

TEST_P(Bounds, HoldAtEveryDistanceFromZero) {
  for (const Type type : {Type::f32, Type::f64}) {
    const int last = static_cast<int>(FloatBits(type).mantissa_bits) + 4;
    for (int offset_log2 = last - 16; offset_log2 <= last; ++offset_log2) {
      const double offset = std::ldexp(offset_log2 % 2 == 0 ? 0.3 : -0.3, offset_log2);
      const Array array = smooth(type, {40, 50}, 1, 300, offset);
      expect_round_trip(array, {Bound::absolute(0.15)});
      expect_round_trip(diluted(array), quantized(Bound::absolute(0.15)));
    }
  }
}

TEST_P(Bounds, BelowAnUlpChangeNothing) {
  for (const Type type : kFloatTypes) {
    const Array array = smooth(type, {40, 50}, 1, 12, 100);
    for (const Bound bound : {Bound::absolute(1e-20), Bound::absolute(DBL_TRUE_MIN), Bound::range(1e-20),
                              Bound::pointwise(1e-20)}) {
      EXPECT_TRUE(same_bytes(expect_round_trip(array, {bound}).decoded.bytes, array.bytes));
      expect_round_trip(diluted(array), quantized(bound));
    }
  }
}

TEST_P(Bounds, HoldAmongTheSmallestAndLargestFloats) {
  for (const Type type : kFloatTypes) {
    const FloatBits bits(type);
    const std::uint64_t smallest_normal = std::uint64_t{1} << bits.mantissa_bits;
    for (const std::uint64_t first : {std::uint64_t{0}, smallest_normal - 100, bits.infinity - 256}) {
      Array array(type, {512});
      for (std::size_t i = 0; i < 512; ++i) array.set_word(i, (first + i % 256) | (i < 256 ? 0 : bits.sign));
      const auto ulp = static_cast<double>(array.value(255) - array.value(254));
      const auto largest = static_cast<double>(array.value(255));
      for (const Bound bound :
           {Bound::absolute(ulp), Bound::absolute(7.5 * ulp), Bound::absolute(largest / 3),
            Bound::absolute(DBL_MAX), Bound::range(1e-2), Bound::range(DBL_MAX), Bound::pointwise(1e-2),
            Bound::pointwise(0.9), Bound::pointwise(DBL_MAX)}) {
        expect_round_trip(diluted(array), quantized(bound));
      }
    }
  }
}

TEST_P(Bounds, HoldWhereHugeAndTinyValuesMeet) {
  for (const Type type : {Type::bf16, Type::f32, Type::f64}) {
    Array array = smooth(type, {3000}, 1, 1e-30);
    for (std::size_t i = 0; i < array.size(); i += 17)
      array.set(i, (i % 2 == 0 ? 1e27 : -1e27) * static_cast<double>(i));
    for (const Bound bound : {Bound::absolute(1e-33), Bound::absolute(1), Bound::absolute(1e27),
                              Bound::range(1e-3), Bound::pointwise(1e-2)}) {
      expect_round_trip(array, quantized(bound));
    }
  }
}

TEST_P(Bounds, PointwiseKeepsZerosAndSignsOverTwelveDecades) {
  for (const Type type : kFloatTypes) {
    Array array(type, {6000});
    Random random(1);
    for (std::size_t i = 0; i < array.size(); ++i) {
      const double magnitude =
          random.below(3) == 0 ? 0 : std::pow(10, 6 * std::sin(static_cast<double>(i) / 700) - 2);
      array.set(i, i / 100 % 3 == 0 || random.below(50) == 0 ? -magnitude : magnitude);
    }
    for (const double bound : {1e-6, 1e-3, 0.1, 0.5, 2.0})
      expect_round_trip(array, quantized(Bound::pointwise(bound)));
    EXPECT_LT(encode(array, {Bound::pointwise(0.1)}).size(), array.bytes.size() / 2) << type_name(type);
  }
}

TEST_P(Bounds, HoldForAllSixteenBitPatterns) {
  const int stride = is_full_run() || device() == Device::cpu ? 1 : 6;
  for (const Type type : {Type::f16, Type::bf16}) {
    Array patterns(type, {65536});
    for (std::size_t i = 0; i < patterns.size(); ++i) patterns.set_word(i, i);
    const Array array = diluted(patterns);
    expect_round_trip(patterns);
    for (int i = 0; i < 24; i += stride) {
      const double scale = std::array{1.0, 0.999999, 1.37, 1.0000001, 1.9}.at(i % 5);
      const int exponent = type == Type::f16 ? 2 * i - 28 : 12 * i - 140;
      expect_round_trip(array, quantized(Bound::absolute(std::ldexp(scale, exponent))));
      expect_round_trip(array, quantized(Bound::pointwise(std::ldexp(scale, -i / 2))));
    }
  }
}

TEST_P(Bounds, OfZeroAreLossless) {
  const Array array = rough(Type::f32, {40, 50});
  for (const Bound bound :
       {Bound::absolute(0), Bound::range(0), Bound::pointwise(0), Bound::absolute(-0.0)}) {
    EXPECT_TRUE(same_bytes(encode(array, {bound}), encode(array)));
    expect_round_trip(array, quantized(bound));
  }
}

TEST_P(Bounds, ThatMakeNoSenseAreRefused) {
  const Array floats = smooth(Type::f32, {100});
  const auto is_refused = [](const Array& array, const Options& options, const char* words) {
    return fails_with(Status::invalid_argument, words, [&] { encode(array, options); });
  };
  for (const Bound::Kind kind : {Bound::Kind::absolute, Bound::Kind::range, Bound::Kind::pointwise}) {
    for (const double value : {-1e-3, double{NAN}, double{INFINITY}, -double{INFINITY}}) {
      EXPECT_TRUE(is_refused(floats, {{kind, value}}, "finite and not negative"));
    }
    EXPECT_TRUE(is_refused(smooth(Type::i32, {100}), {{kind, 1}}, "needs floats"));
  }
  EXPECT_TRUE(is_refused(floats, {{Bound::Kind::lossless, 1}}, "kind"));
  EXPECT_TRUE(is_refused(floats, {{static_cast<Bound::Kind>(9), 1}}, "kind"));
  EXPECT_TRUE(is_refused(floats, {Bound::absolute(1), {}, "quantize(abs=2) | groups"}, "two error bounds"));
  EXPECT_TRUE(is_refused(floats, {Bound::absolute(1), 1e300}, "fill value is too large"));
}

std::vector<std::pair<Array, Options>> rewritten_cases(const Shape& shape) {
  return {{rough(Type::f32, shape), {Bound::absolute(0.01)}},
          {smooth(Type::f32, shape, 2, 50, 4e4), quantized(Bound::absolute(0.007))},
          {with_mask(smooth(Type::f64, shape), 3), {Bound::absolute(0.3), 3}},
          {rough(Type::f16, shape), {Bound::absolute(0.03)}},
          {rough(Type::f32, shape), {Bound::pointwise(0.01)}},
          {smooth(Type::bf16, shape), {Bound::pointwise(0.1), 2}}};
}

TEST_P(Bounds, DoNotDriftOverAHundredRecodings) {
  for (const auto& [original, options] : rewritten_cases({30, 34})) {
    Array latest = original;
    for (int round = 0; round < 100; ++round) {
      latest = decode(encode(latest, options));
      ASSERT_TRUE(keeps_bound(original, latest, options))
          << describe(original.spec, options) << ", round " << round;
    }
  }
}

TEST_P(Bounds, LoseNothingMoreWhenAFrameChangesItsLevel) {
  for (const Type type : kFloatTypes) {
    const Array array = with_mask(smooth(type, {5, 30, 50}), -99);
    for (const Options& options : options_for(type)) {
      Bytes frame = encode(array, {options.bound, -99});
      const Array first = decode(frame);
      for (const Level level : {Level::dense, Level::fast}) {
        const FrameHeader stored = read_header(frame);
        frame = encode(decode(frame), {stored.bound, stored.fill_value, "", level});
        EXPECT_TRUE(same_bytes(decode(frame).bytes, first.bytes)) << describe(array.spec, options);
      }
    }
  }
}

TEST_P(Bounds, DoNotDriftInAChunkRewrittenRowByRow) {
  constexpr std::size_t kRows = 40;
  for (const auto& [original, options] : rewritten_cases({kRows, 48})) {
    Array chunk(original.spec);
    const std::size_t row_bytes = original.bytes.size() / kRows;
    for (std::size_t at = 0; at < original.bytes.size(); at += row_bytes) {
      std::copy_n(&original.bytes[at], row_bytes, &chunk.bytes[at]);
      chunk = decode(encode(chunk, options));
    }
    EXPECT_TRUE(keeps_bound(original, chunk, options)) << describe(original.spec, options);
  }
}

TEST_P(Bounds, LeaveAConstantFieldExactAndTiny) {
  for (const Type type : kFloatTypes) {
    for (const double value : {0.0, -0.0, 273.15, double{NAN}, -double{INFINITY}}) {
      const Array array = constant(type, {9, 50, 70}, value);
      for (const Bound bound : {Bound::range(1e-3), Bound{}}) {
        const Coded coded = expect_round_trip(array, {bound});
        EXPECT_TRUE(same_bytes(coded.decoded.bytes, array.bytes));
        EXPECT_LT(coded.frame.size(), 128 + array.bytes.size() / 500) << describe(array.spec);
      }
    }
  }
}

TEST_P(Bounds, LosslessMeansEveryBit) {
  for (const Type type : kAllTypes) {
    const std::uint64_t top = std::uint64_t{1} << (8 * type_bytes(type) - 1);
    const std::uint64_t signalling_nan = is_float(type) ? FloatBits(type).infinity + 1 : 1;
    const std::array<std::uint64_t, 8> words{top,        top - 1, 0, ~std::uint64_t{0}, signalling_nan,
                                             0x4F32D05E, top + 1, 1};
    for (const std::size_t run : {1, 7, 1500}) {
      Array array(type, {3100});
      for (std::size_t i = 0; i < array.size(); ++i) array.set_word(i, words[i / run % words.size()]);
      expect_round_trip(array);
      if (run == 1) expect_round_trip(diluted(array));
    }
  }
}

TEST_P(MaskedValues, NansAndInfinitiesReturnBitForBit) {
  for (const Type type : kFloatTypes) {
    const FloatBits bits(type);
    Random random(1);
    const auto any_payload = [&] { return bits.infinity | random.bits(); };
    Array edges = smooth(type, {4100});
    for (const std::size_t i : {0, 31, 32, 1023, 1024, 2047, 4096, 4099}) edges.set_word(i, any_payload());
    edges.set_word(2048, bits.infinity);
    edges.set_word(3071, bits.infinity | bits.sign);
    edges.set_word(3072, bits.infinity + 1);
    Array all(type, {1500});
    for (std::size_t i = 0; i < all.size(); ++i) all.set_word(i, any_payload());
    for (const Options& options : options_for(type)) {
      for (const Array& array : {edges, all, diluted(all)}) expect_round_trip(array, options);
    }
  }
}

TEST_P(MaskedValues, SeveralMasksAndStraysShareATile) {
  constexpr std::array<double, 6> kMasks{NAN, INFINITY, -INFINITY, 1e30, -1e30, 1e35};
  Random random(1);
  for (const Layout& layout : all_layouts()) {
    const Type type = random.below(2) == 0 ? Type::f32 : Type::f64;
    Array array = with_mask(smooth(type, {layout.sides[0], layout.sides[1] + 1, layout.sides[2]}), NAN);
    const std::uint64_t mask_count = 1 + random.below(kMasks.size());
    for (std::uint64_t i = std::uint64_t{1} << random.below(10); i > 0; --i) {
      const std::size_t place = random.below(array.size());
      array.set(place, kMasks[random.below(mask_count)]);
    }
    expect_round_trip(array, {Bound::absolute(0.01), {}, layout.text + " | quantize | lorenzo | groups"});
  }
}

TEST_P(MaskedValues, StayCheapBehindStrays) {
  Array masked = smooth(Type::f32, {1024});
  for (std::size_t i = 400; i < masked.size(); ++i) masked.set(i, NAN);
  Array with_strays = masked;
  for (const std::size_t i : {32, 64, 96}) with_strays.set(i, 1e30 * static_cast<double>(i));
  const Options options = quantized(Bound::absolute(0.05));
  EXPECT_LE(expect_round_trip(with_strays, options).frame.size(), encode(masked, options).size() + 40);
}

TEST_P(MaskedValues, GapsOfAnyLengthInALineCostLittle) {
  constexpr std::size_t kTile = 1024;
  constexpr std::array<std::pair<std::size_t, std::size_t>, 7> kGaps{
      {{0, 1}, {0, 100}, {1, 32}, {31, 97}, {64, 96}, {500, kTile}, {0, kTile - 1}}};
  for (const Type type : {Type::f32, Type::f64}) {
    // Far from 0, so that a gap that is not filled from its neighbours widens its groups.
    const Array line = smooth(type, {kGaps.size() * kTile}, 1, 1, 4000);
    Array array = line;
    for (std::size_t tile = 0; tile < kGaps.size(); ++tile) {
      for (std::size_t i = kGaps[tile].first; i < kGaps[tile].second; ++i) array.set(tile * kTile + i, NAN);
    }
    const Options options = quantized(Bound::absolute(0.05));
    EXPECT_LE(expect_round_trip(array, options).frame.size(),
              encode(line, options).size() + 24 * kGaps.size());
  }
}

/// There are enough pages for a GPU's teams to go in step, and some teams run out before others.
TEST_P(MaskedValues, ReturnFromManyPagesThatDifferInCost) {
  constexpr std::uint64_t kPageBytes = 32 << 10;
  const std::uint64_t page_count = is_emulated() ? 41 : 2003;
  for (const Type type : {Type::f32, Type::f64}) {
    const std::uint64_t page_values = kPageBytes / type_bytes(type);
    Array array = with_mask(smooth(type, {page_count * page_values / 256, 256}), NAN);
    Random random(1);
    for (std::uint64_t page = 0; page < page_count; page += 1 + random.below(6)) {
      const bool is_constant = random.below(2) == 0;
      for (std::uint64_t i = 0; i < page_values; ++i)
        array.set_word(page * page_values + i, is_constant ? 0 : random.bits());
    }
    expect_round_trip(array, quantized(Bound::absolute(0.01)));
  }
}

TEST_P(MaskedValues, AreExactAndCheapAndLeaveTheRangeAlone) {
  const std::array<std::pair<double, std::optional<double>>, 5> masks{
      {{1e20, {}}, {9.96921e36, {}}, {-1e34, {}}, {NAN, {}}, {-9999, -9999}}};
  for (const Type type : {Type::f32, Type::f64}) {
    const Array field = smooth(type, {128, 192}, 1, 12, 280);
    const std::size_t plain_bytes = encode(with_mask(field, 280), {Bound::range(1e-3)}).size();
    for (const auto& [mask, fill_value] : masks) {
      const Array array = with_mask(field, mask);
      const Coded coded = expect_round_trip(array, {Bound::range(1e-3), fill_value});
      EXPECT_TRUE(same_bytes(with_mask(coded.decoded, mask).bytes, coded.decoded.bytes)) << mask;
      EXPECT_LE(coded.frame.size(), plain_bytes + plain_bytes / 10) << mask;
      EXPECT_LT(inspect(coded.frame).bound.value, 0.025) << mask;
    }
  }
}

/// Expects that the values of at least this magnitude, of which there are some, returned bit for bit.
void expect_masks_exact(const Array& original, const Array& decoded, double least_mask) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < original.size(); ++i) {
    if (std::abs(original.value(i)) < least_mask) continue;
    ASSERT_EQ(decoded.word(i), original.word(i)) << "value " << i << " of " << describe(original.spec);
    ++count;
  }
  EXPECT_GT(count, 0U);
}

/// Both masks lie in every tile that has any.
Array with_two_masks(const Array& field, double first, double second) {
  Array array = with_mask(field, first);
  for (std::size_t i = 0; i < array.size(); i += 3) {
    if (array.word(i) != field.word(i)) array.set(i, second);
  }
  return array;
}

TEST_P(MaskedValues, AMaskIsExactWhereItCouldBeQuantized) {
  // These bounds are loose enough for 1e20 to have a code.
  const Array array = with_mask(smooth(Type::f64, {64, 96}, 1, 5e8, 1e9), 1e20);
  for (const Bound bound : {Bound::range(1e-3), Bound::absolute(1e6), Bound::absolute(123456.7)}) {
    for (const Options& options : {Options{bound}, quantized(bound)}) {
      expect_masks_exact(array, expect_round_trip(array, options).decoded, 1e19);
    }
  }
}

TEST_P(MaskedValues, WhatTheRangeLeavesOutIsExact) {
  for (const Type type : {Type::f32, Type::f64}) {
    const Array field = smooth(type, {64, 96}, 1, 5, 15);
    const Options options = quantized(Bound::range(1e-3));
    const PlanRunner from_other_data(plan_for(device(), field, options));
    for (const double mask : {1e10, -1e10}) {
      const Array array = with_mask(field, mask);
      expect_masks_exact(array, expect_round_trip(array, options).decoded, 1e9);
      expect_masks_exact(array, expect_round_trip(array, {options.bound, -9999}).decoded, 1e9);
      const Array decoded = decode(from_other_data.encode(array));
      EXPECT_TRUE(keeps_bound(array, decoded, options));
      expect_masks_exact(array, decoded, 1e9);
    }
  }
}

TEST_P(MaskedValues, TwoMasksInATileAreExactUnderAPointwiseBound) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const double second : {9.96921e36, -1e34}) {
      const Array array = with_two_masks(smooth(type, {64, 96}, 1, 12, 280), 1e20, second);
      expect_masks_exact(array, expect_round_trip(array, quantized(Bound::pointwise(1e-2))).decoded, 1e19);
    }
  }
}

TEST_P(MaskedValues, MasksOfBothSignsLeaveTheRangeAlone) {
  for (const Type type : {Type::f32, Type::f64}) {
    const Array array = with_two_masks(smooth(type, {64, 96}, 1, 12, 280), 1e20, -1e34);
    const Coded coded = expect_round_trip(array, {Bound::range(1e-3)});
    EXPECT_TRUE(keeps_bound(array, coded.decoded, {Bound::absolute(1e-3 * 2 * 12 * 1.01)}));
    EXPECT_GT(inspect(coded.frame).bound.value, 0.01);
    expect_masks_exact(array, coded.decoded, 1e19);
  }
}

TEST_P(MaskedValues, NothingElseDecodesToAFillValue) {
  for (const Type type : kFloatTypes) {
    for (const Bound bound : {Bound::absolute(0.5), Bound::pointwise(0.1)}) {
      const Array field = smooth(type, {50, 70});
      const Array plain = decode(encode(field, quantized(bound)));
      // Points of the grid, which other values are rounded to, and points between them.
      for (const double fill :
           {static_cast<double>(plain.value(100)), static_cast<double>(plain.value(2000)), -3.3, 0.0}) {
        const Coded coded = expect_round_trip(with_mask(field, fill), quantized(bound, fill));
        EXPECT_EQ(inspect(coded.frame).fill_value, fill);
        expect_round_trip(field, quantized(bound, fill));
      }
    }
  }
}

TEST_P(MaskedValues, TheRangeFollowsItsRule) {
  struct Case {
    std::vector<double> values;
    std::optional<double> fill_value;
    double min;
    double max;
  };
  const std::vector<Case> cases{{{3, -2, 7}, {}, -2, 7},
                                {{NAN, INFINITY, 1, -INFINITY, 2}, {}, 1, 2},
                                {{1, 2, 1e20, 1e20}, {}, 1, 2},
                                {{-1e34, -1, 2}, {}, -1, 2},
                                {{-2, 1, 2e6}, {}, -2, 2e6},
                                {{-2, 1, 2e6 + 1}, {}, -2, 1},
                                {{1, 0x1p60, 0x1p61}, {}, 1, 0x1p61},
                                {{-0x1p60, 1, 0x1p60}, {}, 1, 1},
                                {{-0x1p59, 1, 0x1p60}, {}, -0x1p59, 0x1p60},
                                {{-0x1p60, 0x1p60}, {}, -0x1p60, 0x1p60},
                                {{-1e34, -1, 2, 1e20}, {}, -1, 2},
                                {{-9999, 1, 2}, -9999, 1, 2},
                                {{-9999, 1, 2, 1e20}, -9999, 1, 2},
                                {{0, -0.0, 4, 5}, 0, 4, 5},
                                {{5, 5}, {}, 5, 5},
                                {{NAN, -9999}, -9999, 0, 0},
                                {{}, {}, 0, 0}};
  for (const Type type : {Type::f32, Type::f64}) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      // Far apart, so that partial results have to be merged.
      const Case& known = cases[i];
      Array array = constant(type, {known.values.size() * 9001}, NAN);
      for (std::size_t k = 0; k < known.values.size(); ++k) array.set(k * 9001 + 9000, known.values[k]);
      const ValueRange range =
          value_range({Block(memory(), array.bytes).data(), array.spec}, known.fill_value);
      EXPECT_EQ(range.min, known.min) << "case " << i;
      EXPECT_EQ(range.max, known.max) << "case " << i;
    }
  }
}

}  // namespace
}  // namespace bitfold::test

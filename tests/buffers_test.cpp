// The caller's memory: its size, its alignment, what lies beside it, and which side it is on.
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(Buffers);
using GpuBuffers = OnGpu;

constexpr std::size_t kGuardBytes = 64;
constexpr std::array kMemories{Memory::host, Memory::pinned, Memory::device};
constexpr std::array kDevices{Device::automatic, Device::cpu, Device::cuda};

/// A buffer at an offset in a block of dirt.
struct GuardedBuffer {
  GuardedBuffer(Memory memory, std::size_t buffer_bytes, std::size_t misalignment = 0)
      : offset(kGuardBytes + misalignment), size(buffer_bytes), block(memory, offset + size + kGuardBytes) {}

  [[nodiscard]] std::span<std::byte> span() const { return block.span().subspan(offset, size); }
  [[nodiscard]] Bytes read() const { return block.read(offset, size); }
  [[nodiscard]] bool guards_are_intact() const {
    return block.read(0, offset) == Bytes(offset, kDirt) &&
           block.read(offset + size) == Bytes(kGuardBytes, kDirt);
  }

  std::size_t offset;
  std::size_t size;
  Block block;
};

TEST_P(Buffers, OfTheWorstCaseHoldRandomBitsInAnyLayout) {
  const std::vector<Layout> layouts = all_layouts();
  Random random(1);
  for (const Shape& shape :
       std::vector<Shape>{{1, 1, 1}, {5, 9, 33}, {3, 33, 129}, {31, 2, 1}, {1, 1, 16385}}) {
    for (const Type type : {Type::u8, Type::f16, Type::f32, Type::f64}) {
      const Array array = noise(type, shape);
      const Block values(memory(), array.bytes);
      for (Options options : options_for(type)) {
        options.pipeline = layouts[random.below(layouts.size())].text;
        const GuardedBuffer frame(memory(), max_frame_bytes(array.spec));
        EXPECT_LE(compress({values.data(), array.spec}, frame.span(), options), frame.size);
        EXPECT_TRUE(frame.guards_are_intact()) << describe(array.spec, options);
      }
    }
  }
}

TEST_P(Buffers, RandomBitsGrowByUnderOnePercent) {
  for (const Shape& shape : std::vector<Shape>{{1}, {1025}, {40000}, {33, 33, 33}, {9000, 3}, {129, 257}}) {
    for (const Type type : {Type::u8, Type::bf16, Type::f32, Type::f64}) {
      const Array array = noise(type, shape);
      const Options options = is_float(type) ? Options{Bound::absolute(1e-300)} : Options{};
      EXPECT_LT(expect_round_trip(array, options).frame.size(),
                array.bytes.size() + array.bytes.size() / 100 + 256)
          << describe(array.spec);
    }
  }
}

TEST_P(Buffers, TooSmallForTheFrameGetAnErrorAndNothingOutside) {
  for (const Array& array : {noise(Type::u8, {40000}), rough(Type::f64, {90, 100}), noise(Type::f32, {0})}) {
    const Bytes expected = encode_on(Device::cpu, array);
    const Block values(memory(), array.bytes);
    const PlanRunner runner(plan_for(device(), array));
    for (const std::size_t size :
         {expected.size() - 1, expected.size() / 2, std::size_t{7}, std::size_t{0}}) {
      const GuardedBuffer frame(memory(), size);
      EXPECT_TRUE(fails_with(Status::buffer_too_small, "too small",
                             [&] { compress({values.data(), array.spec}, frame.span()); }));
      const Outcome outcome = runner.run(CompressItem{values.data(), frame.span().data(), size});
      EXPECT_EQ(outcome.status, Status::buffer_too_small);
      EXPECT_EQ(outcome.frame_bytes, expected.size());
      EXPECT_TRUE(frame.guards_are_intact()) << size;
    }
  }
}

TEST_P(Buffers, TooSmallForTheValuesGetAnErrorAndNothingOutside) {
  const Array array = smooth(Type::u16, {50, 70});
  const Block frame(memory(), encode(array));
  const GuardedBuffer values(memory(), array.bytes.size() - 1);
  EXPECT_TRUE(fails_with(Status::buffer_too_small, "7000", [&] { decompress(frame.span(), values.span()); }));
  EXPECT_TRUE(fails_with(Status::buffer_too_small, "7000",
                         [&] { decompress(frame.span(), Region{}, values.span()); }));
  EXPECT_TRUE(values.guards_are_intact());
}

TEST_P(Buffers, MayLieAtAnyLegalOffset) {
  for (const Type type : {Type::i8, Type::f16, Type::f32, Type::f64}) {
    const Array array = rough(type, {4, 9, 64});
    const Options options = options_for(type).back();
    const Coded expected = expect_round_trip_on(Device::cpu, array, options);
    for (std::size_t offset = 0; offset < 17; ++offset) {
      SCOPED_TRACE(describe(array.spec) + ", offset " + std::to_string(offset));
      const GuardedBuffer input(memory(), array.bytes.size(), offset * type_bytes(type));
      const GuardedBuffer frame(memory(), expected.frame.size(), offset);
      const GuardedBuffer output(memory(), array.bytes.size(), (16 - offset) * type_bytes(type));
      input.block.write(array.bytes, input.offset);
      compress({input.span().data(), array.spec}, frame.span(), options);
      decompress(frame.span(), output.span());
      EXPECT_TRUE(same_bytes(frame.read(), expected.frame));
      EXPECT_TRUE(same_bytes(output.read(), expected.decoded.bytes));
      EXPECT_TRUE(frame.guards_are_intact() && output.guards_are_intact());
    }
  }
}

TEST_P(Buffers, MayHoldRawTilesAtAnyOffset) {
  for (const Type type : {Type::u32, Type::u64}) {
    const Array array = noise(type, {1500});
    const Bytes coded = encode_on(Device::cpu, array, {});
    for (std::size_t offset = 0; offset < 16; ++offset) {
      const GuardedBuffer frame(memory(), coded.size(), offset);
      const GuardedBuffer output(memory(), array.bytes.size(), 0);
      frame.block.write(coded, frame.offset);
      decompress(frame.span(), output.span());
      EXPECT_TRUE(same_bytes(output.read(), array.bytes)) << describe(array.spec) << ", offset " << offset;
    }
  }
}

TEST_P(Buffers, ThatAreNullOrMisalignedAreRefused) {
  const Array array = smooth(Type::f32, {100});
  const Block block(memory(), 500);
  const Block frame(memory(), encode(array));
  EXPECT_TRUE(
      fails_with(Status::invalid_argument, "null", [&] { compress({nullptr, array.spec}, {}, {device()}); }));
  EXPECT_TRUE(
      fails_with(Status::invalid_argument, "aligned", [&] { compress({block.data() + 2, array.spec}); }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "aligned",
                         [&] { decompress(frame.span(), block.span().subspan(1)); }));
}

TEST_P(Buffers, MayBeginOrEndAtAGuardPage) {
  const FencedPages inputs(device(), 1 << 17);
  const FencedPages frames(device(), 1 << 17);
  const FencedPages outputs(device(), 1 << 17);
  if (!inputs.is_usable()) GTEST_SKIP() << "the GPU cannot address mapped pages here";
  const std::vector<Layout> layouts = all_layouts();
  Random random(1);
  for (const Shape& shape :
       std::vector<Shape>{{1, 1, 1}, {1, 1, 1031}, {5, 9, 33}, {4, 8, 64}, {3, 70, 3}, {2, 33, 36}}) {
    for (const Type type : {Type::u8, Type::f16, Type::f32, Type::f64}) {
      for (const auto part : {&FencedPages::first, &FencedPages::last}) {
        const Array array = random.below(4) == 0 ? noise(type, shape) : rough(type, shape);
        Options options = is_float(type) ? Options{Bound::range(1e-3)} : Options{};
        if (random.below(2) == 0) options.pipeline = layouts[random.below(layouts.size())].text;
        const Coded expected = expect_round_trip_on(Device::cpu, array, options);
        const auto input = (inputs.*part)(array.bytes.size());
        const auto frame = (frames.*part)(expected.frame.size());
        const auto output = (outputs.*part)(array.bytes.size());
        std::copy(array.bytes.begin(), array.bytes.end(), input.begin());
        const PlanRunner runner(Plan::for_array({input.data(), array.spec}, options, {device()}));
        check(runner.run(CompressItem{input.data(), frame.data(), frame.size()}));
        check(runner.run(DecompressItem{frame.data(), frame.size(), output.data()}));
        EXPECT_TRUE(same_bytes(frame, expected.frame)) << describe(array.spec, options);
        EXPECT_TRUE(same_bytes(output, expected.decoded.bytes)) << describe(array.spec, options);
      }
    }
  }
}

TEST_P(Buffers, ThatAreDirtyGiveTheSameBytes) {
  for (const Type type : {Type::u8, Type::f16, Type::f32, Type::f64}) {
    const Array array = rough(type, {7, 33, 67});
    const Options options = is_float(type) ? Options{Bound::range(1e-3)} : Options{};
    const Coded expected = expect_round_trip_on(Device::cpu, array, options);
    const PlanRunner runner(plan_for(device(), array, options));
    const Block input(memory(), array.bytes);
    const Block frame(memory(), expected.frame.size());
    const Block output(memory(), array.bytes.size());
    for (const int dirt : {0, 0xFF, -1}) {
      for (const Block* block : {&runner.workspace(), &frame, &output}) {
        block->write(
            (dirt < 0 ? noise(Type::u8, {block->size()}) : constant(Type::u8, {block->size()}, dirt)).bytes);
      }
      check(runner.run(CompressItem{input.data(), frame.data(), frame.size()}));
      check(runner.run(DecompressItem{frame.data(), frame.size(), output.data()}));
      EXPECT_TRUE(same_bytes(frame.read(), expected.frame)) << type_name(type);
      EXPECT_TRUE(same_bytes(output.read(), expected.decoded.bytes)) << type_name(type);
    }
  }
}

TEST_P(Buffers, ThatTheLibraryMakesSurviveAMisleadingSample) {
  // The sample is a dozen tiles, and for some seeds it misses all of the noise.
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Array array(Type::u32, {96 * 1024});
    Random random(seed);
    for (std::size_t tile = 0; tile < 96; ++tile) {
      if (random.below(8) != 0) continue;
      for (std::size_t i = 0; i < 1024; ++i) array.set_word(tile * 1024 + i, random.bits());
    }
    expect_round_trip(array);
  }
}

TEST_F(GpuBuffers, MayBeOnEitherSideForAnyDevice) {
  const Array array = rough(Type::f32, {5, 20, 70});
  const Options options{Bound::range(1e-3)};
  const Coded expected = expect_round_trip_on(Device::cpu, array, options);
  const Region region{{1, 3}, {5, 17}};
  for (const Device device : kDevices) {
    for (const Memory array_side : kMemories) {
      for (const Memory frame_side : kMemories) {
        SCOPED_TRACE(::testing::Message()
                     << ::testing::PrintToString(device) << ", array in memory "
                     << static_cast<int>(array_side) << ", frame in " << static_cast<int>(frame_side));
        const Block input(array_side, array.bytes);
        const GuardedBuffer frame(frame_side, expected.frame.size());
        const GuardedBuffer short_frame(frame_side, expected.frame.size() - 1);
        const Block output(array_side, array.bytes.size());
        const ArrayView view{input.data(), array.spec};
        EXPECT_EQ(compress(view, frame.span(), options, {device}), frame.size);
        EXPECT_TRUE(same_bytes(frame.read(), expected.frame));
        EXPECT_EQ(status_of([&] { compress(view, short_frame.span(), options, {device}); }),
                  Status::buffer_too_small);
        EXPECT_TRUE(frame.guards_are_intact() && short_frame.guards_are_intact());
        EXPECT_EQ(inspect(frame.span(), {device}).frame_bytes, frame.size);
        decompress(frame.span(), output.span(), {device});
        EXPECT_TRUE(same_bytes(output.read(), expected.decoded.bytes));
        const Bytes part = slice(expected.decoded, region).bytes;
        decompress(frame.span(), region, output.span(), {device});
        EXPECT_TRUE(same_bytes(output.read(0, part.size()), part));
      }
    }
  }
}

TEST_F(GpuBuffers, ThatTheLibraryMakesLieWhereTheInputDoes) {
  const Array array = rough(Type::f64, {50, 70});
  const Bytes expected = encode_on(Device::cpu, array);
  for (const Device device : kDevices) {
    std::vector<Block> inputs;
    std::vector<ArrayView> views;
    for (const Memory side : kMemories)
      views.push_back({inputs.emplace_back(side, array.bytes).data(), array.spec});
    const std::vector<Buffer> batch = compress(views, {}, {device});
    for (std::size_t i = 0; i < views.size(); ++i) {
      for (const Buffer& frame : {compress(views[i], {}, {device}), batch.at(i)}) {
        const Buffer values = decompress(frame, {device});
        EXPECT_EQ(frame.on_device(), kMemories[i] == Memory::device);
        EXPECT_EQ(values.on_device(), frame.on_device());
        EXPECT_TRUE(same_bytes(bytes_of(frame), expected));
        EXPECT_TRUE(same_bytes(bytes_of(values), array.bytes));
      }
    }
  }
}

TEST_F(GpuBuffers, AFullGpuLeavesAutomaticToTheCpuAndMakesCudaSayWhy) {
  const Array array = rough(Type::f32, {50, 70});
  const Options options{Bound::range(1e-3)};
  const Coded expected = expect_round_trip_on(Device::cpu, array, options);
  const Block input(Memory::device, array.bytes);
  const ArrayView view{input.data(), array.spec};
  for (const Memory side : {Memory::host, Memory::device}) {
    const Block frame(side, expected.frame.size());
    const Block output(Memory::device, array.bytes.size());
    const auto limit = limit_gpu_memory(0);
    if (!limit) GTEST_SKIP() << "only the emulator's memory can be limited";
    EXPECT_TRUE(fails_with(Status::out_of_memory, "memory",
                           [&] { compress(view, frame.span(), options, {Device::cuda}); }));
    EXPECT_EQ(status_of([&] { compress(view, frame.span(), options); }), Status::ok);
    EXPECT_TRUE(same_bytes(frame.read(), expected.frame));
    frame.write(expected.frame);
    EXPECT_TRUE(fails_with(Status::out_of_memory, "memory",
                           [&] { decompress(frame.span(), output.span(), {Device::cuda}); }));
    decompress(frame.span(), output.span());
    EXPECT_TRUE(same_bytes(output.read(), expected.decoded.bytes));
  }
}

}  // namespace
}  // namespace bitfold::test

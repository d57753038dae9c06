// Plans and batches.
#include <cmath>

#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(Plans);
using GpuPlans = OnGpu;

template <class T>
Block table_of(Memory memory, const std::vector<T>& items) {
  return {memory, std::as_bytes(std::span(items))};
}

/// Arrays with room for their frames and their decoded values, all in one kind of memory.
struct Batch {
  Batch(Memory memory, const std::vector<Array>& arrays)
      : written(memory, sizeof(Outcome) * arrays.size()), read(memory, written.size()), memory_(memory) {
    for (const Array& array : arrays) {
      const Block& input = inputs.emplace_back(memory, array.bytes);
      const Block& frame = frames.emplace_back(memory, max_frame_bytes(array.spec));
      const Block& output = outputs.emplace_back(memory, array.bytes.size());
      to_decompress.push_back(
          {frame.data(), frame.size(), output.data(), written.as<Outcome>() + views.size()});
      to_compress.push_back({input.data(), frame.data(), frame.size()});
      views.push_back({input.data(), array.spec});
    }
  }

  /// Both directions, with no waiting between them.
  void run(const Plan& plan) const {
    const Block workspace(memory_, plan.workspace_bytes());
    const Block compress_table = table_of(memory_, to_compress);
    const Block decompress_table = table_of(memory_, to_decompress);
    plan.compress_batch(compress_table.as<CompressItem>(), written.as<Outcome>(), workspace.span());
    plan.decompress_batch(decompress_table.as<DecompressItem>(), read.as<Outcome>());
    if (memory_ != Memory::host) wait_for_gpu();
  }

  [[nodiscard]] Bytes frame(std::size_t i) const { return frames[i].read(0, written.outcome(i).frame_bytes); }

  std::vector<Block> inputs, frames, outputs;
  std::vector<ArrayView> views;
  std::vector<CompressItem> to_compress;
  std::vector<DecompressItem> to_decompress;
  Block written, read;

 private:
  Memory memory_;
};

/// More than a warp's worth, of all sizes down to none.
std::vector<Array> mixed_arrays(std::span<const Type> types) {
  const std::vector<Shape> shapes{{0}, {3, 30, 100}, {}, {1025}, {70, 3}, {33, 65}, {9000}};
  std::vector<Array> arrays;
  for (std::size_t i = 0; i < 40; ++i)
    arrays.push_back(rough(types[i % types.size()], shapes[i % shapes.size()], i));
  return arrays;
}

TEST_P(Plans, GiveTheBytesOfASimpleCall) {
  for (const Type type : {Type::i8, Type::u64, Type::f16, Type::f32, Type::f64}) {
    for (const Options& options : options_for(type)) {
      const Array array = rough(type, {5, 20, 70});
      const Coded expected = expect_round_trip_on(Device::cpu, array, options);
      const Plan plan = Plan::for_array({Block(memory(), array.bytes).data(), array.spec}, options);
      EXPECT_EQ(plan.device(), device());
      EXPECT_TRUE(plan.array_count() == 1 && plan.spec() == array.spec);
      const PlanRunner runner(plan);
      EXPECT_TRUE(same_bytes(runner.encode(array), expected.frame)) << describe(array.spec, options);
      EXPECT_TRUE(same_bytes(runner.decode(expected.frame).bytes, expected.decoded.bytes));
    }
  }
}

TEST_P(Plans, AreRightForOtherValuesAndResolveARangeEachRun) {
  const Shape shape{5, 20, 70};
  for (const Type type : {Type::f16, Type::f32, Type::f64}) {
    for (Options options : options_for(type)) {
      options.fill_value = -99;
      const PlanRunner runner(plan_for(device(), smooth(type, shape), options));
      const PlanRunner reference(plan_for(Device::cpu, smooth(type, shape), options));
      for (const Array& array : {smooth(type, shape, 2, 1e-3), with_mask(smooth(type, shape, 3, 4, 900), -99),
                                 noise(type, shape), constant(type, shape, 3), constant(type, shape, NAN)}) {
        const Bytes frame = runner.encode(array);
        const Array decoded = runner.decode(frame);
        EXPECT_TRUE(keeps_bound(array, decoded, options)) << describe(array.spec, options);
        EXPECT_TRUE(same_bytes(frame, reference.encode(array))) << describe(array.spec, options);
        EXPECT_TRUE(same_bytes(decode_on(Device::cpu, frame).bytes, decoded.bytes));
        EXPECT_EQ(inspect(frame).bound.value, inspect(encode_on(Device::cpu, array, options)).bound.value);
      }
    }
  }
}

TEST_P(Plans, FromAFrameCodeAsItWasCoded) {
  const Array array = with_mask(smooth(Type::f32, {5, 20, 70}), -99);
  for (Options options : options_for(Type::f32)) {
    options.fill_value = -99;
    const Coded expected = expect_round_trip_on(Device::cpu, array, options);
    const PlanRunner runner(plan_for(device(), expected.frame));
    EXPECT_TRUE(same_bytes(runner.decode(expected.frame).bytes, expected.decoded.bytes));
    EXPECT_TRUE(same_bytes(runner.encode(array), expected.frame)) << describe(array.spec, options);
  }
}

TEST_P(Plans, RefuseFramesOfOtherPlansButNotOfOtherBounds) {
  const auto frame_of = [](Type type, const Shape& shape, Bound bound, const char* pipeline) {
    return encode_on(Device::cpu, smooth(type, shape), {bound, {}, pipeline});
  };
  const char* const usual = "tiles(shape=32x32) | quantize | groups";
  const Bound bound = Bound::absolute(0.1);
  const PlanRunner runner(plan_for(device(), frame_of(Type::f32, {40, 50}, bound, usual)));
  for (const Bytes& frame :
       {frame_of(Type::f64, {40, 50}, bound, usual), frame_of(Type::f32, {50, 40}, bound, usual),
        frame_of(Type::f32, {400, 50}, bound, usual), frame_of(Type::f32, {1}, bound, ""),
        frame_of(Type::f32, {40, 50}, bound, "tiles(shape=16x64) | quantize | groups"),
        frame_of(Type::f32, {40, 50}, bound, "tiles(shape=32x32) | quantize | lorenzo | groups"),
        frame_of(Type::f32, {40, 50}, Bound::pointwise(0.1), "tiles(shape=32x32)")}) {
    EXPECT_TRUE(fails_with(Status::plan_mismatch, "plan", [&] { static_cast<void>(runner.decode(frame)); }));
  }
  const Bytes tighter = frame_of(Type::f32, {40, 50}, Bound::absolute(0.003), usual);
  EXPECT_TRUE(same_bytes(runner.decode(tighter).bytes, decode_on(Device::cpu, tighter).bytes));
}

TEST_P(Plans, DecodeWhatWasJustWrittenUnlessItDidNotFit) {
  const Array array = rough(Type::i32, {90, 100});
  const Batch batch(memory(), {array});
  const Plan plan = Plan::for_arrays(batch.views);
  const Block workspace(memory(), plan.workspace_bytes());
  for (const bool fits : {true, false}) {
    CompressItem item = batch.to_compress[0];
    if (!fits) item.capacity_bytes = 100;
    plan.compress(item, batch.written.as<Outcome>(), workspace.span());
    plan.decompress(batch.to_decompress[0], batch.read.as<Outcome>());
    EXPECT_EQ(batch.read.outcome().status, fits ? Status::ok : Status::damaged);
    EXPECT_TRUE(!fits || same_bytes(batch.outputs[0].read(), array.bytes));
  }
}

TEST_P(Plans, OfMixedBatchesGiveTheBytesOfSingleCalls) {
  for (const Options& options : {Options{}, Options{Bound::range(1e-3)}}) {
    const std::vector<Array> arrays =
        mixed_arrays(options.bound == Bound{} ? std::span<const Type>(kAllTypes) : kFloatTypes);
    const Batch batch(memory(), arrays);
    batch.run(Plan::for_arrays(batch.views, options));
    const std::vector<Buffer> frames = compress(batch.views, options);
    const Batch simple(memory(), arrays);
    std::vector<std::span<std::byte>> outputs;
    for (const Block& output : simple.outputs) outputs.push_back(output.span());
    const std::vector<std::span<const std::byte>> frame_spans(frames.begin(), frames.end());
    decompress(frame_spans, outputs);
    const Plan from_frames = Plan::for_frames(frame_spans);
    const Batch again(memory(), arrays);
    again.run(from_frames);
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      SCOPED_TRACE(describe(arrays[i].spec, options));
      const Coded expected = expect_round_trip_on(Device::cpu, arrays[i], options);
      EXPECT_EQ(batch.read.outcome(i).status, Status::ok);
      EXPECT_TRUE(from_frames.spec(i) == arrays[i].spec);
      for (const Bytes& frame : {batch.frame(i), bytes_of(frames[i])})
        EXPECT_TRUE(same_bytes(frame, expected.frame));
      for (const Batch* run : {&batch, &simple})
        EXPECT_TRUE(same_bytes(run->outputs[i].read(), expected.decoded.bytes));
      // A frame tells the absolute bound that its range gave, but not what the range left out.
      if (arrays[i].size() == 0) continue;
      const FrameInfo info = inspect(expected.frame);
      const Coded recoded =
          expect_round_trip_on(Device::cpu, arrays[i], {info.bound, {}, info.pipelines.at(0).text});
      EXPECT_TRUE(same_bytes(again.frame(i), recoded.frame));
      EXPECT_TRUE(same_bytes(again.outputs[i].read(), recoded.decoded.bytes));
    }
  }
}

TEST_P(Plans, OfOverAThousandArraysFindEachOne) {
  constexpr std::size_t kCount = 1100;
  const Array whole = rough(Type::u32, {kCount, 40});
  const Block input(memory(), whole.bytes);
  const Block output(memory(), whole.bytes.size());
  std::vector<ArrayView> views;
  std::vector<std::span<std::byte>> outputs;
  for (std::size_t i = 0; i < kCount; ++i) {
    views.push_back({input.data() + 160 * i, {Type::u32, {40}}});
    outputs.push_back(output.span().subspan(160 * i, 160));
  }
  const std::vector<Buffer> frames = compress(views);
  decompress(std::vector<std::span<const std::byte>>(frames.begin(), frames.end()), outputs);
  EXPECT_TRUE(same_bytes(output.read(), whole.bytes));
}

TEST_P(Plans, ReportEachItemOfABatchOnItsOwn) {
  const std::vector<Array> arrays(7, rough(Type::u32, {9000}));
  Batch batch(memory(), arrays);
  batch.to_compress[1].capacity_bytes = 500;
  batch.to_decompress[2].frame_bytes = 500;
  // Larger blocks, so that a library that overlooks the fault still stays inside them.
  const Block spare(memory(), arrays[0].bytes.size() + 4);
  const Block other_spare(memory(), spare.size());
  batch.to_compress[4].array = spare.data() + 1;
  batch.to_decompress[5].array = other_spare.data() + 2;
  batch.run(Plan::for_arrays(batch.views));
  EXPECT_EQ(batch.written.outcome(1).status, Status::buffer_too_small);
  EXPECT_EQ(batch.read.outcome(2).status, Status::damaged);
  EXPECT_EQ(batch.written.outcome(4).status, Status::invalid_argument);
  EXPECT_EQ(batch.read.outcome(5).status, Status::invalid_argument);
  for (const std::size_t i : {0, 3, 6}) {
    EXPECT_EQ(batch.read.outcome(i).status, Status::ok);
    EXPECT_TRUE(same_bytes(batch.outputs[i].read(), arrays[i].bytes));
  }
}

TEST_P(Plans, NameTheItemThatASimpleBatchFailsOn) {
  const Batch batch(memory(), {smooth(Type::f32, {100}), smooth(Type::i32, {100})});
  EXPECT_TRUE(
      fails_with(Status::invalid_argument, "item 1", [&] { compress(batch.views, {Bound::absolute(1)}); }));
  const std::vector<Buffer> frames = compress(batch.views);
  Bytes damaged = bytes_of(frames[1]);
  damaged.back() ^= std::byte{1};
  const Block block(memory(), damaged);
  const std::vector<std::span<const std::byte>> inputs{frames[0], block.span()};
  const std::vector<std::span<std::byte>> outputs{batch.outputs[0].span(), batch.outputs[1].span()};
  EXPECT_TRUE(fails_with(Status::damaged, "item 1", [&] { decompress(inputs, outputs); }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "each frame",
                         [&] { decompress(inputs, std::span(outputs).first(1)); }));
}

TEST_P(Plans, RefuseBadArguments) {
  const Batch batch(memory(), {smooth(Type::f32, {100}), smooth(Type::f32, {100})});
  const Plan plan = Plan::for_array(batch.views[0]);
  const Block workspace(memory(), plan.workspace_bytes() + 8);
  auto* outcome = batch.written.as<Outcome>();
  const CompressItem item = batch.to_compress[0];
  const std::vector<std::pair<const char*, std::function<void()>>> calls{
      {"at least one", [&] { Plan::for_arrays({}, {}, {device()}); }},
      {"no array 1", [&] { static_cast<void>(plan.spec(1)); }},
      {"batch", [&] { Plan::for_arrays(batch.views).compress(item, outcome, workspace.span()); }},
      {"outcome", [&] { plan.compress(item, nullptr, workspace.span()); }},
      {"null", [&] { plan.compress({nullptr, item.frame, 100}, outcome, workspace.span()); }},
      {"null", [&] { plan.compress({item.array, nullptr, 100}, outcome, workspace.span()); }},
      {"aligned", [&] { plan.compress(item, outcome, workspace.span().subspan(4)); }},
      {"of its own", [&] { plan.decompress(batch.to_decompress[0], outcome); }},
      {"items", [&] { plan.compress_batch(nullptr, outcome, workspace.span()); }},
      {"items", [&] { plan.decompress_batch(nullptr, outcome); }}};
  for (const auto& [words, call] : calls) EXPECT_TRUE(fails_with(Status::invalid_argument, words, call));
}

TEST_F(GpuPlans, NeedTheirWorkspaceAndMemoryThatTheyCanAddress) {
  const Array array = smooth(Type::f32, {100});
  const Batch batch(Memory::device, {array});
  const Plan plan = Plan::for_arrays(batch.views);
  const Block workspace(Memory::device, plan.workspace_bytes() - 1);
  EXPECT_TRUE(fails_with(Status::buffer_too_small, "workspace", [&] {
    plan.compress(batch.to_compress[0], batch.written.as<Outcome>(), workspace.span());
  }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "address",
                         [&] { Plan::for_array(array.view(), {}, {Device::cuda}); }));
  EXPECT_TRUE(fails_with(Status::invalid_argument, "address",
                         [&] { Plan::for_arrays(batch.views, {}, {Device::cpu}); }));
}

}  // namespace
}  // namespace bitfold::test

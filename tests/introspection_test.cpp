// What a plan tells of itself.
#include "support/suite.hpp"

namespace bitfold::test {
namespace {

BITFOLD_SUITE_ON_EACH_DEVICE(PlanTells);

/// Arrays in a back end's memory, with their plan and all that it needs to run.
struct Batch {
  Batch(Device device, const std::vector<Array>& arrays, const Options& options) {
    std::vector<ArrayView> views;
    for (const Array& array : arrays) {
      views.push_back({blocks.emplace_back(memory_of(device), array.bytes).data(), array.spec});
      const Block& frame = blocks.emplace_back(memory_of(device), max_frame_bytes(array.spec));
      items.push_back({views.back().data, frame.data(), frame.size()});
    }
    plan = Plan::for_arrays(views, options, {device});
  }

  std::vector<Block> blocks;
  std::vector<CompressItem> items;
  std::optional<Plan> plan;
};

Array few_values(Type type, std::size_t entry_count) {
  return column(type, 40'000, [&](std::size_t i) { return i * 7919 % entry_count * 1001; });
}

TEST_F(OnGpu, APlanTellsTheKernelsThatItLaunches) {
  const Array narrow = smooth(Type::f32, {40, 50});
  const Array wide = smooth(Type::f64, {3000});
  const std::vector<std::pair<std::vector<Array>, Options>> cases{
      {{narrow}, {}},
      {{Array(Type::u8, {0})}, through("dict | lanes")},
      {{narrow, narrow}, {Bound::range(1e-3)}},
      {{narrow, wide}, {Bound::absolute(1e-3)}},
      {{few_values(Type::u32, 50)}, through("dict(values = for | lanes) | lanes")},
      {{few_values(Type::u32, 5000), few_values(Type::u64, 50)}, through("dict | runs | groups")}};
  for (const auto& [arrays, options] : cases) {
    SCOPED_TRACE(describe(arrays.back().spec, options));
    const Batch batch(Device::cuda, arrays, options);
    const Block workspace(Memory::device, batch.plan->workspace_bytes());
    const Block outcomes(Memory::device, sizeof(Outcome) * arrays.size());
    const Block items(Memory::device, std::as_bytes(std::span(batch.items)));
    const Block no_frames(Memory::device, Bytes(sizeof(DecompressItem) * arrays.size()));
    EXPECT_EQ(batch.plan->launches().to_compress, count_launches([&](Stream stream) {
                batch.plan->compress_batch(items.as<CompressItem>(), outcomes.as<Outcome>(), workspace.span(),
                                           stream);
              }));
    EXPECT_EQ(batch.plan->launches().to_decompress, count_launches([&](Stream stream) {
                batch.plan->decompress_batch(no_frames.as<DecompressItem>(), outcomes.as<Outcome>(), stream);
              }));
  }
}

TEST_P(PlanTells, ExactSizesWithNothingWritten) {
  const std::vector<Array> arrays{rough(Type::f32, {9, 20, 70}), noise(Type::u64, {5000}),
                                  Array(Type::u8, {0}), few_values(Type::u32, 50)};
  const Batch batch(device(), arrays, {});
  const std::vector<std::uint64_t> sizes = batch.plan->measure_batch(batch.items);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    EXPECT_EQ(sizes.at(i), encode(arrays[i]).size());
    EXPECT_EQ(batch.plan->max_frame_bytes(i), max_frame_bytes(arrays[i].spec));
    const Block& frame = batch.blocks[2 * i + 1];
    EXPECT_TRUE(same_bytes(frame.read(), Bytes(frame.size(), kDirt)));
  }
  EXPECT_TRUE(fails_with(Status::invalid_argument, "has 4 arrays",
                         [&] { static_cast<void>(batch.plan->measure(batch.items[0].array)); }));
}

TEST_P(PlanTells, TheSizeOfOtherValuesThanItWasMadeFrom) {
  const Plan plan = plan_for(device(), smooth(Type::f32, {40, 50}), {Bound::range(1e-3)});
  const Array other = rough(Type::f32, {40, 50});
  EXPECT_EQ(plan.measure(Block(memory(), other.bytes).data()), PlanRunner(plan).encode(other).size());
}

}  // namespace
}  // namespace bitfold::test

// What the emulator cannot show of trees.
#include <cuda_runtime.h>

#include "support/trees.hpp"

namespace bitfold::test {
namespace {

using TreesOnRealGpu = OnGpu;

TEST_F(TreesOnRealGpu, ReplayInAGraphAsOneMemsetAndOneKernel) {
  constexpr std::size_t kCount = 100'000;
  Nursery nursery(Device::cuda);
  const Block codes(Memory::device, kCount);
  const Block narrow(Memory::device, 2 * kCount);
  const Block wide(Memory::device, 8 * kCount);
  const Block outcomes(Memory::device, 2 * sizeof(Outcome));
  const Words table = nursery.random_words(256, 64);
  const Tree column = Tree::load(Type::u8, codes.span());
  const std::vector<TreeItem> items{
      {column.cast(Type::u16), narrow.span()},
      {Tree::dictionary(column, nursery.any(Type::f64, table, 4)), wide.span()}};
  const TreePlan plan(items);

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  // The global mode fails the capture on any allocation or synchronisation.
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_NO_THROW(plan.decode(outcomes.as<Outcome>(), stream));
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  std::size_t node_count = 0;
  ASSERT_EQ(cudaGraphGetNodes(graph, nullptr, &node_count), cudaSuccess);
  EXPECT_EQ(node_count, 2U);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);

  for (int round = 0; round < 3; ++round) {
    const Words words = nursery.random_words(kCount, 8);
    codes.write(bytes_of(Type::u8, words));
    ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
    ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    EXPECT_EQ(outcomes.outcome(0).status, Status::ok);
    EXPECT_EQ(outcomes.outcome(1).status, Status::ok);
    EXPECT_TRUE(same_bytes(narrow.read(), bytes_of(Type::u16, words)));
    const Words looked_up = words_of(kCount, [&](std::size_t i) { return table[words[i]]; });
    EXPECT_TRUE(same_bytes(wide.read(), bytes_of(Type::f64, looked_up)));
  }
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

}  // namespace
}  // namespace bitfold::test

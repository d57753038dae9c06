// One kernel decodes all trees. Each warp runs a task alone; a block only shares its staged dictionaries.
#include "bitfold/cuda/warp.cuh"
#include "cuda/runtime.hpp"
#include "tree/runner.hpp"
#include "tree/task.hpp"

namespace bitfold::cuda {
namespace {

/// tree/lists.hpp has the contract.
struct WarpTeam {
  using Warp = cuda::Warp;
  static constexpr unsigned kPackBytes = 16;

  template <class F>
  BITFOLD_DEVICE static void for_each(unsigned count, F f) {
    BITFOLD_NO_UNROLL
    for (unsigned i = Warp::lane(); i < count; i += kLanes) f(i);
  }

  template <class Read, class Write>
  BITFOLD_DEVICE static void transform(unsigned count, Read read, Write write) {
    constexpr unsigned kAtOnce = 4;
    unsigned first = Warp::lane();
    BITFOLD_NO_UNROLL
    for (; first + (kAtOnce - 1) * kLanes < count; first += kAtOnce * kLanes) {
      decltype(read(0)) values[kAtOnce];
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kAtOnce; ++i) values[i] = read(first + i * kLanes);
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kAtOnce; ++i) write(first + i * kLanes, values[i]);
    }
    BITFOLD_NO_UNROLL
    for (; first < count; first += kLanes) write(first, read(first));
  }

  BITFOLD_DEVICE static std::uint32_t sum(std::uint32_t mine) { return Warp::sum({mine}); }

  BITFOLD_DEVICE static void prefetch(const std::byte* from, unsigned bytes) {
    for_each(divide_up(bytes, tree::kRowBytes),
             [from](unsigned i) { prefetch_to_l2(from + i * tree::kRowBytes); });
  }

  BITFOLD_DEVICE static void fetch(std::byte* scratch, const std::byte* from, unsigned bytes) {
    const unsigned low_bits = address_of(scratch) | address_of(from) | bytes;
    if (low_bits % 16 == 0) {
      for_each(bytes / 16, [&](unsigned i) {
        start_copy(reinterpret_cast<uint4*>(scratch) + i, reinterpret_cast<const uint4*>(from) + i);
      });
    } else if (low_bits % 4 == 0) {
      for_each(bytes / 4, [&](unsigned i) {
        start_copy(reinterpret_cast<std::uint32_t*>(scratch) + i,
                   reinterpret_cast<const std::uint32_t*>(from) + i);
      });
    } else {
      transform(
          bytes, [from](unsigned i) { return from[i]; },
          [scratch](unsigned i, std::byte byte) { scratch[i] = byte; });
    }
    wait_for_copies();
  }

  /// All but the edges go in whole sectors of 32 bytes, wherever the values lie in the scratch.
  BITFOLD_DEVICE static void store(std::byte* to, const std::byte* scratch, unsigned bytes) {
    const unsigned lane = Warp::lane();
    if (BITFOLD_RARELY(((address_of(to) | bytes) & 31) != 0)) {
      const unsigned head = lesser(-address_of(to) & 31, bytes);
      if (lane < head) to[lane] = scratch[lane];
      to += head;
      scratch += head;
      bytes -= head;
      if (lane < bytes % 32) to[bytes - 1 - lane] = scratch[bytes - 1 - lane];
      bytes -= bytes % 32;
    }
    if (BITFOLD_MOSTLY(address_of(scratch) % 16 == 0)) {
      return transform(
          bytes / 16, [scratch](unsigned i) { return reinterpret_cast<const uint4*>(scratch)[i]; },
          [to](unsigned i, uint4 quad) { __stcs(reinterpret_cast<uint4*>(to) + i, quad); });
    }
    const unsigned skew = address_of(scratch) % 4;
    const auto* words = reinterpret_cast<const std::uint32_t*>(scratch - skew);
    transform(
        bytes / 4, [words, skew](unsigned i) { return funnel_right(words[i], words[i + 1], 8 * skew); },
        [to](unsigned i, std::uint32_t word) { __stcs(reinterpret_cast<std::uint32_t*>(to) + i, word); });
  }

 private:
  BITFOLD_DEVICE static unsigned address_of(const std::byte* pointer) {
    return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(pointer));
  }
};

struct TreeArguments {
  const tree::Node* nodes = nullptr;
  const tree::Job* jobs = nullptr;
  std::uint32_t job_count = 0;
  Outcome* outcomes = nullptr;  ///< All zero at the launch.
};

constexpr unsigned kBlockThreads = tree::kBlockTasks * kLanes;

/// Memory is fastest when neighbouring rows are written at the same time. On an H100, each doubling of the
/// strips in a task costs 2% of the rate.
constexpr tree::Pace kPace{.least_task_strips = 1, .prefers_abreast = true};

/// With an eighth block on each multiprocessor, registers would spill in the common paths.
__global__ void __launch_bounds__(kBlockThreads, 7)
    decode_trees(const __grid_constant__ TreeArguments arguments) {
  const auto has_begun = [&](std::uint64_t job) { return arguments.jobs[job].first_block <= blockIdx.x; };
  const std::uint64_t number = tree::partition_point<Warp>({1, arguments.job_count}, has_begun) - 1;
  const tree::Job& job = arguments.jobs[number];
  const unsigned seat = Warp::number();
  const bool shares_tables = job.staged_bytes > 0;
  const tree::Task<WarpTeam> task(job, &shared_memory<std::byte>(), seat);
  task.prepare(job, arguments.nodes, blockIdx.x, seat, arguments.outcomes[number]);
  if (shares_tables) sync_block();
  task.run();
}

class DeviceForest {
 public:
  /// allocate(bytes) gives the memory for its tables.
  template <class Allocate>
  DeviceForest(tree::Forest forest, const DeviceScope& scope, Stream stream, Allocate allocate)
      : device_(scope.device()) {
    forest.cut_into_blocks(kPace);
    block_count_ = forest.block_count;
    // The limit belongs to the function, which other forests share.
    kernel_.prepare();
    kernel_.shared_bytes = forest.block_bytes;
    const std::size_t nodes_at = tables_.add(forest.nodes);
    const std::size_t jobs_at = tables_.add(forest.jobs);
    tables_.upload(allocate(tables_.size()), stream);
    arguments_ = {tables_.at<tree::Node>(nodes_at), tables_.at<tree::Job>(jobs_at),
                  static_cast<std::uint32_t>(forest.jobs.size())};
  }

  void operator()(Outcome* outcomes, Stream stream) const {
    const DeviceScope scope(device_);
    check(cudaMemsetAsync(outcomes, 0, sizeof(Outcome) * arguments_.job_count, stream));
    TreeArguments arguments = arguments_;
    arguments.outcomes = outcomes;
    kernel_.launch(block_count_, stream, arguments);
  }

 private:
  int device_;
  std::uint32_t block_count_ = 0;
  Kernel<TreeArguments> kernel_{decode_trees, kBlockThreads, tree::kMostBlockBytes};
  Tables tables_;
  TreeArguments arguments_;
};

}  // namespace

tree::Runner load(tree::Forest forest, int device, Stream stream) {
  const DeviceScope scope(device);
  DeviceForest loaded(std::move(forest), scope, stream,
                      [&](std::size_t bytes) { return allocate(bytes, scope.device()); });
  check(cudaStreamSynchronize(stream));  // It may run on any other stream.
  return loaded;
}

std::vector<Outcome> run_once(tree::Forest forest, int device, Stream stream) {
  const DeviceScope scope(device);
  std::vector<Outcome> outcomes(forest.jobs.size());
  const auto scratch = [stream](std::size_t bytes) { return allocate_in_order(bytes, stream); };
  const DeviceForest loaded(std::move(forest), scope, stream, scratch);
  const auto on_device = scratch(sizeof(Outcome) * outcomes.size());
  loaded(reinterpret_cast<Outcome*>(on_device.get()), stream);
  copy(outcomes.data(), on_device.get(), sizeof(Outcome) * outcomes.size(), stream);
  return outcomes;
}

}  // namespace bitfold::cuda

// A thread runs one block of a forest at a time, with the loops vectorised for each Highway target.
#include <algorithm>

#include "bitfold/engine/serial_warp.hpp"
#include "cpu/float_environment.hpp"
#include "cpu/threads.hpp"
#include "tree/runner.hpp"
#include "tree/task.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tree.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#ifndef BITFOLD_CPU_TREE_TEAM
#define BITFOLD_CPU_TREE_TEAM
namespace bitfold::cpu {
namespace {

/// tree/lists.hpp has the contract.
struct SerialTeam {
  using Warp = SerialWarp;
  static constexpr unsigned kPackBytes = tree::kRowBytes;

  template <class F>
  BITFOLD_FN static void for_each(unsigned count, F f) {
    for (unsigned i = 0; i < count; ++i) f(i);
  }
  template <class Read, class Write>
  BITFOLD_FN static void transform(unsigned count, Read read, Write write) {
    for (unsigned i = 0; i < count; ++i) write(i, read(i));
  }
  static std::uint32_t sum(std::uint32_t all) { return all; }
  /// The hardware follows these streams by itself.
  static void prefetch(const std::byte* /*from*/, unsigned /*bytes*/) {}
  static void fetch(std::byte* scratch, const std::byte* from, unsigned bytes) {
    std::memcpy(scratch, from, bytes);
  }
  static void store(std::byte* to, const std::byte* scratch, unsigned bytes) {
    std::memcpy(to, scratch, bytes);
  }
};

}  // namespace
}  // namespace bitfold::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {

HWY_FLATTEN void decode_block(const tree::Job& job, const tree::Node* nodes, std::uint32_t block,
                              std::byte* scratch, Outcome& outcome) {
  for (unsigned seat = 0; seat < tree::kBlockTasks; ++seat)
    tree::Task<SerialTeam>(job, scratch, seat).prepare(job, nodes, block, seat, outcome);
  for (unsigned seat = 0; seat < tree::kBlockTasks; ++seat) tree::Task<SerialTeam>(job, scratch, seat).run();
}

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitfold::cpu {
namespace {

HWY_EXPORT(decode_block);

/// A block is then about a MiB of values, which is worth a thread.
constexpr unsigned kTaskStrips = 64;
constexpr std::uint64_t kBlockBytes = tree::kBlockTasks * kTaskStrips * tree::kStripBytes;

void run(const tree::Forest& forest, unsigned threads, Outcome* outcomes) {
  struct alignas(tree::kRowBytes) Row {
    std::byte bytes[tree::kRowBytes];
  };
  std::fill_n(outcomes, forest.jobs.size(), Outcome{});
  std::uint64_t bytes = 0;
  for (const tree::Job& job : forest.jobs) {
    if (job.length > 0) bytes += job.length << forest.nodes[job.root].bytes_log2;
  }
  const auto thread_count =
      static_cast<unsigned>(lesser<std::uint64_t>(thread_limit(threads), 1 + bytes / kBlockBytes));
  std::vector<std::vector<Row>> scratch(thread_count);
  Crew().run(forest.block_count, thread_count, [&](std::size_t block, unsigned thread) {
    const DefaultFloatEnvironment environment;
    scratch[thread].resize(forest.block_bytes / sizeof(Row));
    const auto job = std::ranges::upper_bound(forest.jobs, block, {}, &tree::Job::first_block) - 1;
    HWY_DYNAMIC_DISPATCH(decode_block)(*job, forest.nodes.data(), static_cast<std::uint32_t>(block),
                                       reinterpret_cast<std::byte*>(scratch[thread].data()),
                                       outcomes[job - forest.jobs.begin()]);
  });
}

}  // namespace

tree::Runner load(tree::Forest forest, unsigned threads) {
  forest.cut_into_blocks({.least_task_strips = kTaskStrips, .prefers_abreast = false});
  return [forest = std::move(forest), threads](Outcome* outcomes, Stream) { run(forest, threads, outcomes); };
}

}  // namespace bitfold::cpu
#endif

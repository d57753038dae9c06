// Runs a grid with one fiber for each thread. Blocks start out of order, warps take turns at random, and
// lanes run in either direction, so a missing barrier gives wrong bytes. A deadlock aborts.
#include <cuda_runtime.h>

#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <list>
#include <random>
#include <vector>

thread_local constinit dim3 threadIdx, blockIdx, blockDim;  // NOLINT(readability-identifier-naming)

namespace emulator {
namespace {

namespace context = boost::context;

constexpr std::size_t kStackBytes = 64 << 10;
constexpr unsigned kMostIdleTurns = 10'000'000;

[[noreturn]] void die(const char* cause) {
  std::fprintf(stderr, "emulated kernel, block %u: %s\n", blockIdx.x, cause);
  std::abort();
}

struct Barrier {
  unsigned arrived = 0;
  unsigned generation = 0;
  std::array<unsigned, 2> voted_in{};  ///< The last uses, from 1, in which a thread voted true.
};

struct Thread {
  context::fiber fiber;
  context::fiber scheduler;
  const Barrier* awaited = nullptr;
  unsigned generation = 0;

  [[nodiscard]] bool can_run() const {
    return fiber && (awaited == nullptr || awaited->generation != generation);
  }
};

struct WarpState {
  Barrier barrier;
  Collective kind = Collective::sync;
  std::array<std::array<std::uint64_t, 32>, 2> values{};
};

struct Block {
  unsigned number;
  unsigned live_threads;
  std::vector<Thread> threads;
  std::vector<WarpState> warps;
  std::vector<uint4> shared;
  Barrier barrier{};
  Barrier partial_barrier{};
};

thread_local Block* running = nullptr;
thread_local unsigned idle_turns = 0;

void yield() {
  Thread& self = running->threads[threadIdx.x];
  self.scheduler = std::move(self.scheduler).resume();
}

/// The last to arrive yields as well, or it would always be the first to go on.
void wait_at(Barrier& barrier, unsigned party) {
  Thread& self = running->threads[threadIdx.x];
  self.awaited = &barrier;
  self.generation = barrier.generation;
  if (++barrier.arrived == party) {
    barrier.arrived = 0;
    ++barrier.generation;
    idle_turns = 0;
  }
  yield();
}

bool any_at(Barrier& barrier, unsigned party, bool mine) {
  const unsigned use = barrier.generation + 1;
  if (mine) barrier.voted_in[use % 2] = use;
  wait_at(barrier, party);
  return barrier.voted_in[use % 2] == use;
}

void start(Block& block, const std::function<void()>& kernel) {
  thread_local context::pooled_fixedsize_stack stacks(kStackBytes);
  for (Thread& thread : block.threads) {
    thread.fiber = context::fiber(std::allocator_arg, stacks, [&](context::fiber&& scheduler) {
      thread.scheduler = std::move(scheduler);
      kernel();
      --block.live_threads;
      idle_turns = 0;
      return std::move(thread.scheduler);
    });
  }
}

/// Gives each lane of a warp one turn. False if none could take it.
bool step_warp(Block& block, unsigned warp, bool is_backwards) {
  running = &block;
  blockIdx.x = block.number;
  bool has_run = false;
  for (unsigned i = 0; i < 32; ++i) {
    threadIdx.x = 32 * warp + (is_backwards ? 31 - i : i);
    if (threadIdx.x >= block.threads.size()) continue;
    Thread& thread = block.threads[threadIdx.x];
    if (!thread.can_run()) continue;
    thread.awaited = nullptr;
    thread.fiber = std::move(thread.fiber).resume();
    has_run = true;
  }
  return has_run;
}

}  // namespace

std::span<const std::uint64_t, 32> exchange(Collective kind, std::uint64_t mine) {
  WarpState& warp = running->warps[threadIdx.x / 32];
  if (warp.barrier.arrived > 0 && warp.kind != kind) die("the lanes of a warp have diverged");
  warp.kind = kind;
  auto& values = warp.values[warp.barrier.generation % 2];
  values[threadIdx.x % 32] = mine;
  wait_at(warp.barrier, 32);
  return values;
}

thread_local constinit unsigned grid_count = 0;

void run_grid(unsigned block_count, unsigned block_threads, std::size_t shared_bytes,
              const std::function<void()>& kernel) {
  std::minstd_rand random(block_count);  // NOLINT(cert-msc51-cpp): runs must repeat.
  std::vector<unsigned> waiting(block_count);
  std::iota(waiting.begin(), waiting.end(), 0);
  std::ranges::shuffle(waiting, random);
  blockDim.x = block_threads;
  ++grid_count;
  std::list<Block> blocks;
  while (!waiting.empty() || !blocks.empty()) {
    for (; !waiting.empty() && blocks.size() < kResidentBlocks; waiting.pop_back()) {
      const uint4 garbage{0xDEADBEEF, 0xFFFFFFFF, 0x80000001, 0x5A5A5A5A};
      blocks.push_back({waiting.back(), block_threads, std::vector<Thread>(block_threads),
                        std::vector<WarpState>((block_threads + 31) / 32),
                        std::vector((shared_bytes + 15) / 16, garbage)});
      start(blocks.back(), kernel);
    }
    const auto block = std::next(blocks.begin(), static_cast<std::ptrdiff_t>(random() % blocks.size()));
    const auto warp = static_cast<unsigned>(random() % block->warps.size());
    for (auto turns = 1 + random() % 64; turns > 0 && step_warp(*block, warp, random() % 2 == 0);) --turns;
    if (block->live_threads == 0) blocks.erase(block);
    if (++idle_turns > kMostIdleTurns) die("deadlock");
  }
}

}  // namespace emulator

void* host_shared_memory() { return emulator::running->shared.data(); }
bool host_any_in_threads(unsigned thread_count, bool mine) {
  return emulator::any_at(emulator::running->partial_barrier, thread_count, mine);
}
void __syncthreads() { emulator::wait_at(emulator::running->barrier, blockDim.x); }
int __syncthreads_or(bool mine) {
  return emulator::any_at(emulator::running->barrier, blockDim.x, mine) ? 1 : 0;
}
void __nanosleep(unsigned /*nanoseconds*/) { emulator::yield(); }

#include <algorithm>
#include <utility>

#include "cpu/threads.hpp"
#include "cpu/visits.hpp"

namespace bitfold::cpu {
namespace {

class CpuWorker final : public view::Worker {
 public:
  explicit CpuWorker(unsigned threads) : threads_(threads) {}

  void clear(void* memory, std::size_t bytes) override {
    std::fill_n(static_cast<std::byte*>(memory), bytes, std::byte{});
  }

  void send(void* to, const void* from, std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }

  void add_up(std::uint64_t* numbers, std::uint64_t count) override {
    for (std::uint64_t i = 0, sum = 0; i < count; ++i) sum += std::exchange(numbers[i], sum);
  }

  void run(const view::Chore& chore, std::uint64_t item_count) override {
    const bool takes_pages = std::holds_alternative<view::IndexPages>(chore);
    share_out(item_count, takes_pages ? 128 : 1 << 15, [&](Interval items) { run_chore(chore, items); });
  }

  view::Totals visit(const view::Indexed& frame, const view::Task& task, std::uint64_t item_count) override {
    view::Totals all;
    std::mutex mutex;
    share_out(item_count, 512, [&](Interval items) {
      const view::Totals part = run_task(frame.index, task, items);
      const std::scoped_lock lock(mutex);
      all.merge(part);
    });
    return all;
  }

  void search(const view::Indexed& frame, const lists::Search& search) override {
    share_out(search.query_count, 4, [&](Interval queries) { run_queries(frame.index, search, queries); });
  }

 private:
  /// A batch should take several times as long as starting a thread.
  void share_out(std::uint64_t count, std::uint64_t batch, const std::function<void(Interval)>& work) const {
    Crew().run(divide_up(count, batch), count > batch ? thread_limit(threads_) : 1,
               [&](std::size_t i, unsigned) { work({i * batch, lesser(count, (i + 1) * batch)}); });
  }

  unsigned threads_;
};

}  // namespace

std::unique_ptr<view::Worker> make_worker(unsigned threads) { return std::make_unique<CpuWorker>(threads); }

}  // namespace bitfold::cpu

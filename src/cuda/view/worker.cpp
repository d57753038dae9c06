#include <algorithm>
#include <mutex>

#include "cuda/view/kernels.hpp"

namespace bitfold::cuda {
namespace {

/// Pinned memory that blocks write their totals to, which spares each visit a memset and a copy. Getting it
/// from the driver takes longer than a query, so it stays with the process.
class Mailbox {
 public:
  static constexpr std::uint32_t kTotals = 2048;

  Mailbox() {
    const std::scoped_lock lock(mutex());
    if (spare().empty()) spare().push_back(new Pages);
    pages_ = spare().back();
    // The memory is the process's own, since `cudaDeviceReset` would free the runtime's. This it only unpins.
    if (place_of(pages_).kind != Place::Kind::pinned)
      check(cudaHostRegister(pages_, sizeof(Pages), cudaHostRegisterMapped | cudaHostRegisterPortable));
    check(cudaHostGetDevicePointer(&on_device_, pages_, 0));
    spare().pop_back();
  }
  ~Mailbox() {
    const std::scoped_lock lock(mutex());
    spare().push_back(pages_);
  }
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  [[nodiscard]] const view::Totals* totals() const { return pages_->totals; }
  [[nodiscard]] view::Totals* on_device() const { return static_cast<view::Totals*>(on_device_); }

 private:
  struct alignas(65536) Pages {
    view::Totals totals[kTotals];
  };

  static std::mutex& mutex() {
    static std::mutex one;
    return one;
  }
  static std::vector<Pages*>& spare() {
    static std::vector<Pages*> all;
    return all;
  }

  Pages* pages_;
  void* on_device_ = nullptr;
};

const std::vector<Visitor>& all_visitors() {
  static const std::vector<Visitor> all = [] {
    std::vector<Visitor> visitors;
    for (const auto family : {column_visitors, chosen_visitors, field_visitors, list_visitors,
                              general_visitors_32, general_visitors_64})
      std::ranges::copy(family(), std::back_inserter(visitors));
    return visitors;
  }();
  return all;
}

class DeviceWorker final : public view::Worker {
 public:
  DeviceWorker(int device, Stream stream, bool forgo_presets)
      : scope_(device), stream_(stream), forgo_presets_(forgo_presets) {}

  void clear(void* memory, std::size_t bytes) override {
    if (bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, stream_));
  }

  void send(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_));
  }

  void add_up(std::uint64_t* numbers, std::uint64_t count) override {
    exclusive_sum(numbers, count, stream_);
  }

  void run(const view::Chore& chore, std::uint64_t item_count) override {
    launch_chore(chore, item_count, stream_);
  }

  view::Totals visit(const view::Indexed& frame, const view::Task& task, std::uint64_t item_count) override {
    const Mailbox mailbox;
    std::uint32_t block_count = 0;
    if (item_count > 0) {
      const Visitor& visitor = fastest_for(frame, task);
      const std::uint64_t needed = divide_up(item_count, visitor.kernel.block_threads / kLanes);
      const std::uint64_t resident =
          attribute_of(scope_.device(), cudaDevAttrMultiProcessorCount) * visitor.blocks_per_processor;
      block_count = static_cast<std::uint32_t>(std::min<std::uint64_t>(
          {needed, std::max(resident, divide_up(needed, view::kMostItemsPerTally)), Mailbox::kTotals}));
      visitor.kernel.launch(block_count, stream_,
                            {frame.index, task, item_count, block_count, mailbox.on_device()});
    }
    check(cudaStreamSynchronize(stream_));
    view::Totals all;
    for (const view::Totals& part : std::span(mailbox.totals(), block_count)) all.merge(part);
    return all;
  }

  void search(const view::Indexed& frame, const lists::Search& search) override {
    Kernel<SearchArguments> kernel = search_kernel(frame.index.type);
    kernel.most_shared_bytes = attribute_of(scope_.device(), cudaDevAttrMaxSharedMemoryPerBlockOptin);
    kernel.shared_bytes += has_wide_words(frame.index.type) ? search.shortlist_bytes<std::uint64_t>()
                                                            : search.shortlist_bytes<std::uint32_t>();
    const std::uint32_t table_bytes =
        lesser(lists::kTableBytes, (kernel.most_shared_bytes - kernel.shared_bytes) / 16 * 16);
    kernel.shared_bytes += table_bytes;
    kernel.prepare();
    constexpr std::uint64_t kGridQueries = 1 << 30;
    for (std::uint64_t first = 0; first < search.query_count; first += kGridQueries)
      kernel.launch(lesser(search.query_count - first, kGridQueries), stream_,
                    {frame.index, search, first, table_bytes});
  }

 private:
  [[nodiscard]] const Visitor& fastest_for(const view::Indexed& frame, const view::Task& task) const {
    for (const Visitor& visitor : all_visitors()) {
      const auto is_read = [&](const IndexedSegment& segment) { return visitor.reads(frame.spec, segment); };
      if (visitor.takes(task) && !(forgo_presets_ && visitor.is_preset) &&
          std::ranges::all_of(frame.segments, is_read))
        return visitor;
    }
    throw std::logic_error("no kernel reads this view");
  }

  DeviceScope scope_;
  Stream stream_;
  bool forgo_presets_;
};

}  // namespace

std::unique_ptr<view::Worker> make_worker(int device, Stream stream, bool forgo_presets) {
  return std::make_unique<DeviceWorker>(device, stream, forgo_presets);
}

}  // namespace bitfold::cuda

// The encoder: one launch from arrays to frames.
//
// As many blocks as fit the device draw pages from a counter, since CUDA does not promise that blocks start
// in order. A block's coder warps code a page each round, and park its records in shared memory for a few
// rounds. Meanwhile its clerk warp publishes the page's size, finds its place, and orders further pages.
//
// Coders wait only for the places of their earlier pages, and a place only for the sizes of pages that
// running blocks drew before. So the lowest page without a size can always go on.
#include "cuda/page_clerk.cuh"

namespace bitfold::cuda {
namespace {

/// Rounds for which a page may stay parked. Pages differ in how long they take, and this absorbs it.
constexpr unsigned kParkedPages = 4;
constexpr unsigned kOrderedPages = 2;

template <class Word>
struct EncodeShared {
  static constexpr unsigned kRingWords = kTileValues * sizeof(Word) / 4;

  struct Coder {
    std::uint32_t records[WarpTile<Word>::kBufferWords];
    std::uint32_t ring[kRingWords];
    std::uint32_t ring_ends[kParkedPages];  ///< Words that had entered the ring after each page.
  };

  // Each of these is indexed by the round, modulo its length.
  Coder coders[kPageWarps<Word>];
  Delivery deliveries[kParkedPages][kPageWarps<Word>];
  PageReport<Word> reports[kParkedPages];
  PageOrder orders[kOrderedPages];
  PageTask tasks[2 * kParkedPages];
  Signal ordered[kOrderedPages];
  Signal reported[kOrderedPages];
  Signal placed[kParkedPages];
};

/// An H100 holds three blocks: it has 228 KiB, and keeps 1 KiB of it for each.
constexpr unsigned kBlocksPerProcessor = 3;
static_assert(sizeof(EncodeShared<std::uint32_t>) <= std::size_t{228 / kBlocksPerProcessor - 1} * 1024);

template <class Word>
constexpr unsigned kEncodeThreads = (kPageWarps<Word> + 1) * kLanes;

/// Sizes go first, since other blocks wait for them, and the clerk never blocks while it has a page to place.
template <class Word>
BITFOLD_DEVICE void run_clerk(const EncodeArguments& arguments, EncodeShared<Word>& shared) {
  PageClerk<Word> clerk(arguments);
  const auto task_of = [&](unsigned round) -> PageTask& { return shared.tasks[round % (2 * kParkedPages)]; };
  // The first round that has not yet been ordered, published and placed.
  unsigned to_order = 0;
  unsigned to_publish = 0;
  unsigned to_place = 0;
  for (;;) {
    const bool is_starting = to_order < kOrderedPages;
    const bool is_coding = !is_starting && clerk.is_page(task_of(to_publish));
    const Signal& report = shared.reported[to_publish % kOrderedPages];
    if (!is_starting && to_place < to_publish && !(is_coding && report.is_complete(to_publish / kOrderedPages))) {
      const unsigned slot = to_place % kParkedPages;
      if (!clerk.try_to_place(task_of(to_place), shared.reports[slot], shared.deliveries[slot])) continue;
      shared.placed[slot].arrive();
      ++to_place;
      continue;
    }
    if (!is_starting && !is_coding) return;
    if (is_coding) report.wait(to_publish / kOrderedPages);
    const std::uint32_t ticket = clerk.draw_ticket();
    if (is_coding) {
      clerk.publish_size(task_of(to_publish), shared.reports[to_publish % kParkedPages]);
      ++to_publish;
    }
    PageOrder& order = shared.orders[to_order % kOrderedPages];
    const PageTask task = clerk.order(ticket, order);
    Warp::once([&] { task_of(to_order) = task; });
    shared.ordered[to_order++ % kOrderedPages].arrive();
    if (clerk.is_page(task)) clerk.prefetch(task, order);
  }
}

template <class Word, class Pipeline>
class PageCoder {
  using Shared = EncodeShared<Word>;

 public:
  BITFOLD_DEVICE void run() {
    for (;; ++round_) {
      shared().ordered[round_ % kOrderedPages].wait(round_ / kOrderedPages);
      if (order().segment == kNoSegment) break;
      const unsigned word_count = code_share();
      shared().reported[round_ % kOrderedPages].arrive();
      park(word_count);
    }
    while (to_deliver_ < round_) deliver();
  }

 private:
  BITFOLD_DEVICE static Shared& shared() { return shared_memory<Shared>(); }
  BITFOLD_DEVICE static typename Shared::Coder& mine() { return shared().coders[warp_number()]; }
  /// Before round 0 it is the zero that the kernel starts with.
  BITFOLD_DEVICE static std::uint32_t ring_start(unsigned round) { return mine().ring_ends[(round - 1) % kParkedPages]; }
  [[nodiscard]] BITFOLD_DEVICE const PageOrder& order() const { return shared().orders[round_ % kOrderedPages]; }

  /// Codes this warp's tiles one after the other into its buffer, and returns their size.
  BITFOLD_DEVICE unsigned code_share() {
    PageReport<Word>& report = shared().reports[round_ % kParkedPages];
    WarpTile<Word> tile;
    tile.type = Pipeline::type(order().coding.type);
    tile.precision = &order().precision;
    const unsigned per_warp = tiles_per_warp<Word>(tile.type);
    std::uint64_t check = 0;
    unsigned used = 0;
    BITFOLD_NO_UNROLL
    for (unsigned k = 0; k < per_warp; ++k) {
      const unsigned i = warp_number() * per_warp + k;
      const auto load = [&] { tile.load(order().values + order().sites[i].first_byte, order().coding.strides); };
      TileEntry entry;
      if (i < order().tile_count) {
        order().sites[i].aim(tile, order().coding);
        load();
        entry = encode_tile<Pipeline>(tile, order().coding.program, mine().records, used, load);
        Warp::sync();
        check += check_share(mine().records + used, entry.word_count(), record_position(i));
      }
      Warp::once([&] {
        report.entries[i] = static_cast<std::uint16_t>(entry.bits);
        if (entry.kind() == TileKind::constant) report.constants[i] = Record<Warp>::load_word<Word>(mine().records + used);
      });
      used += entry.word_count();
      Warp::sync();
    }
    check = Warp::wide_sum(check);
    Warp::once([&] { report.checks[warp_number()] = check; });
    return used;
  }

  /// Moves the round's records to the ring, and leaves a slot free for the next round's report.
  BITFOLD_DEVICE void park(unsigned word_count) {
    const std::uint32_t start = ring_start(round_);
    while (round_ + 1 - to_deliver_ == kParkedPages || start + word_count - ring_start(to_deliver_) > Shared::kRingWords) deliver();
    for_each_word(word_count, [&](unsigned i) { mine().ring[(start + i) % Shared::kRingWords] = mine().records[i]; });
    Warp::sync();
    Warp::once([&] { mine().ring_ends[round_ % kParkedPages] = start + word_count; });
  }

  /// Copies the oldest parked page to its place in the frame.
  BITFOLD_DEVICE void deliver() {
    shared().placed[to_deliver_ % kParkedPages].wait(to_deliver_ / kParkedPages);
    const Delivery delivery = shared().deliveries[to_deliver_ % kParkedPages][warp_number()];
    const std::uint32_t start = ring_start(to_deliver_++);
    const auto word = [&](unsigned i) { return mine().ring[(start + i) % Shared::kRingWords]; };
    if (is_word_aligned(delivery.out)) {
      auto* out = in_global(reinterpret_cast<std::uint32_t*>(delivery.out));
      for_each_word(delivery.word_count, [&](unsigned i) { out[i] = word(i); });
    } else {
      for_each_word(delivery.word_count, [&](unsigned i) { store_u32(delivery.out + std::size_t{4} * i, word(i)); });
    }
    Warp::sync();
  }

  unsigned round_ = 0;
  unsigned to_deliver_ = 0;
};

template <class Word, class Pipeline>
__global__ void __launch_bounds__(kEncodeThreads<Word>, kBlocksPerProcessor) encode_pages(const __grid_constant__ EncodeArguments arguments) {
  auto& shared = shared_memory<EncodeShared<Word>>();
  if (const unsigned i = threadIdx.x; i < kPageWarps<Word>) {
    shared.coders[i].ring_ends[kParkedPages - 1] = 0;
    if (i < kParkedPages) shared.placed[i].prepare(1);
    if (i < kOrderedPages) {
      shared.ordered[i].prepare(1);
      shared.reported[i].prepare(kPageWarps<Word>);
      shared.orders[i].segment = kNoSegment;
    }
  }
  sync_block();
  if (warp_number() == kPageWarps<Word>) {
    run_clerk(arguments, shared);
  } else {
    PageCoder<Word, Pipeline>().run();
  }
}

}  // namespace

Kernel<EncodeArguments> encode_kernel(const Pass& pass) {
  return with_best_pipeline(pass, []<class Word, class Pipeline>(Word, Pipeline) {
    return Kernel<EncodeArguments>{encode_pages<Word, Pipeline>, kEncodeThreads<Word>, sizeof(EncodeShared<Word>)};
  });
}

}  // namespace bitfold::cuda

// The encoder's bookkeeping, done by one warp of each block while the others code tiles.
#pragma once

#include "cuda/blocks.cuh"
#include "cuda/ledger.cuh"

namespace bitfold::cuda {

/// From the clerk to the coders: the next page. It holds all that they need, since the first cache is too
/// busy with the array to keep anything else.
struct PageOrder {
  Coding coding;
  Precision precision;
  const std::byte* values;  ///< Of the segment.
  std::uint32_t segment;    ///< `kNoSegment` when no page is left.
  std::uint32_t tile_count;
  TileSite sites[kMaxPageTiles];
};

/// From the coders to the clerk.
template <class Word>
struct PageReport {
  std::uint64_t checks[kPageWarps<Word>];
  Word constants[kMaxPageTiles * sizeof(std::uint32_t) / sizeof(Word)];
  std::uint16_t entries[kMaxPageTiles];
};

/// From the clerk to each coder: where its records go.
struct alignas(16) Delivery {
  std::byte* out;
  std::uint32_t word_count;
};

template <class Word>
class PageClerk {
 public:
  BITFOLD_DEVICE explicit PageClerk(const EncodeArguments& arguments) : arguments_(arguments), ledger_(arguments) {}

  [[nodiscard]] BITFOLD_DEVICE bool is_page(PageTask task) const { return task.page < arguments_.pass.page_count; }

  /// Right in lane 0. It is passed to `order` later, so that the wait for it is hidden.
  BITFOLD_DEVICE std::uint32_t draw_ticket() const { return Warp::lane() == 0 ? atomicAdd(arguments_.next_ticket, 1) : 0; }

  /// `order` holds an earlier one, or `kNoSegment`.
  BITFOLD_DEVICE PageTask order(std::uint32_t ticket, PageOrder& order) const {
    PageTask task{Warp::from_lane(ticket, 0), order.segment};
    const bool is_same_segment = task.segment != kNoSegment && task.page - job(task).first_page < job(task).page_count;
    Warp::sync();
    if (!is_same_segment) {
      task.segment = is_page(task) ? owner_of(arguments_.pass.page_owners, task.page) : kNoSegment;
      Warp::once([&] { order.segment = task.segment; });
      if (!is_page(task)) return task;
      copy_words(order.coding, job(task).coding());
      copy_words(order.precision, precision(job(task)));
    }
    const SegmentJob& segment = job(task);
    const std::uint32_t number = task.page - segment.first_page;
    const auto* values = static_cast<const std::byte*>(arguments_.items[segment.array].array) + segment.first_byte;
    const unsigned tile_count = is_aligned(values, segment.type) ? segment.tiles_in(number) : 0;
    if (Warp::lane() < tile_count) order.sites[Warp::lane()] = TileSite::of(segment, segment.first_tile(number) + Warp::lane());
    Warp::once([&] {
      order.values = values;
      order.tile_count = tile_count;
    });
    return task;
  }

  /// A lane for each row of each tile, a round before the coders load it. Rows outside the array are not
  /// worth telling apart, so long as they stay inside the segment.
  BITFOLD_DEVICE void prefetch(PageTask task, const PageOrder& order) const {
    const Coding& coding = order.coding;
    const unsigned size_log2 = element_bytes_log2(coding.type);
    const std::uint32_t row = coding.shape.place(Warp::lane() * kLanes).dot(coding.strides) << size_log2;
    const std::uint32_t last = (job(task).tiling.extent.volume() - 1) << size_log2;
    const std::byte* values = order.values;
    BITFOLD_NO_UNROLL
    for (unsigned i = 0, count = order.tile_count; i < count; ++i) {
      const std::uint32_t byte = order.sites[i].first_byte + row;
      prefetch_to_l2(values + lesser(byte, last));
      if (sizeof(Word) == 8) prefetch_to_l2(values + lesser(byte + 128, last));
    }
  }

  BITFOLD_DEVICE void publish_size(PageTask task, const PageReport<Word>& report) const {
    const SegmentJob& segment = job(task);
    const std::uint32_t prefix_words = task.page == segment.first_page ? segment.prefix_words() : 0;
    ledger_.enter(task.page, prefix_words + Summary(segment, task.page - segment.first_page, report).word_count);
  }

  /// Writes all that belongs to a page but its records, and says where those go. False, with nothing done,
  /// while a page before it has no size yet.
  BITFOLD_DEVICE bool try_to_place(PageTask task, const PageReport<Word>& report, Delivery* deliveries) {
    if (!ledger_.try_to_reach(task, job(task))) return false;
    const SegmentJob& segment = job(task);
    const CompressItem& item = arguments_.items[segment.array];
    const std::uint32_t number = task.page - segment.first_page;
    const Summary summary(segment, number, report);
    const std::uint32_t start = ledger_.page_start() + (number == 0 ? segment.prefix_words() : 0);
    const std::uint64_t segment_byte = 4 * ledger_.segment_start();
    const std::uint64_t end_byte = segment_byte + std::uint64_t{4} * (start + summary.word_count);
    const bool fits = end_byte <= item.capacity_bytes;
    std::byte* segment_out = static_cast<std::byte*>(item.frame) + segment_byte;
    std::byte* out = segment_out + std::size_t{4} * start;

    const unsigned lane = Warp::lane();
    const unsigned per_warp = tiles_per_warp<Word>(segment.type);
    const unsigned before_tile = Warp::exclusive_sum({summary.my_record_words}).mine;
    const unsigned begin = Warp::from_lane(before_tile, lane * per_warp % kLanes);
    const unsigned end = Warp::from_lane(before_tile + summary.my_record_words, (lane * per_warp + per_warp - 1) % kLanes);
    if (lane < kPageWarps<Word>) {
      deliveries[lane] = {out + std::size_t{4} * (kCheckWords + summary.table_words + begin), fits ? end - begin : 0};
    }
    if (fits) write_check_and_table(out, segment.page_seed(number), summary, report);
    Warp::once([&] {
      if (number == 0 && segment.position > 0) publish(arguments_.segment_starts + task.segment, segment_byte);
      if (!fits) return;
      store_u32(segment_out + segment.index_entry(number), start + summary.word_count - segment.prefix_words());
      if (number > 0) return;
      write_headers(static_cast<std::byte*>(item.frame), segment_byte, segment,
                    arguments_.pass.header_words + arguments_.pass.arrays[segment.array].first_word, precision(segment));
    });
    if (segment.is_last() && number + 1 == segment.page_count) end_frame(task, item, end_byte);
    return true;
  }

 private:
  /// A coded page, with a lane for each tile.
  struct Summary {
    bool is_uniform;
    unsigned table_words;
    unsigned my_record_words;
    unsigned word_count;

    BITFOLD_DEVICE Summary(const SegmentJob& segment, std::uint32_t page, const PageReport<Word>& report) {
      const unsigned lane = Warp::lane();
      const bool has_tile = lane < segment.tiles_in(page);
      const TileEntry entry{has_tile ? report.entries[lane] : 0U};
      is_uniform = Warp::vote(has_tile && (entry.kind() != TileKind::constant || report.constants[lane] != report.constants[0])) == 0;
      table_words = is_uniform ? TileEntry{report.entries[0]}.word_count() : entry_table_words(segment.type);
      my_record_words = is_uniform ? 0 : entry.word_count();
      word_count = kCheckWords + table_words + Warp::sum({my_record_words});
    }
  };

  [[nodiscard]] BITFOLD_DEVICE const SegmentJob& job(PageTask task) const { return arguments_.pass.segments[task.segment]; }
  [[nodiscard]] BITFOLD_DEVICE const Precision& precision(const SegmentJob& segment) const {
    return arguments_.resolved != nullptr ? arguments_.resolved[segment.array] : arguments_.pass.arrays[segment.array].precision;
  }

  BITFOLD_DEVICE static void write_check_and_table(std::byte* out, std::uint64_t seed, const Summary& summary,
                                                   const PageReport<Word>& report) {
    const unsigned lane = Warp::lane();
    std::uint32_t word = 0;
    if (lane < summary.table_words) {
      word = summary.is_uniform ? static_cast<std::uint32_t>(std::uint64_t{report.constants[0]} >> 32 * lane)
                                : report.entries[2 * lane] | std::uint32_t{report.entries[2 * lane + 1]} << 16;
    }
    const std::uint64_t records = lane < kPageWarps<Word> && !summary.is_uniform ? report.checks[lane] : 0;
    const std::uint64_t check = seed + Warp::wide_sum(check_term(word, lane) + records);
    // The last two lanes wrap around to the check.
    const unsigned at = (lane + kCheckWords) % kLanes;
    if (at < kCheckWords) word = static_cast<std::uint32_t>(check >> 32 * at);
    if (at < kCheckWords + summary.table_words) store_u32(out + std::size_t{4} * at, word);
  }

  BITFOLD_DEVICE void end_frame(PageTask task, const CompressItem& item, std::uint64_t end_byte) const {
    const SegmentJob& segment = job(task);
    const Outcome outcome = outcome_of(item, segment.type, end_byte + segment.directory_bytes());
    Warp::once([&] { arguments_.outcomes[segment.array] = outcome; });
    Warp::sync();
    if (outcome.status != Status::ok) return;
    // Every page before this one has its size, so nothing keeps their clerks from placing them.
    const std::uint64_t* starts = arguments_.segment_starts + (task.segment - segment.position + 1);
    BITFOLD_NO_UNROLL
    for (std::uint32_t i = Warp::lane(); i < segment.directory_entries; i += kLanes) {
      store_u64(static_cast<std::byte*>(item.frame) + end_byte + kDirectoryEntryBytes * i, await(starts + i));
    }
  }

  const EncodeArguments& arguments_;
  Ledger ledger_;
};

}  // namespace bitfold::cuda

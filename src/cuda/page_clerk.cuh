// The encoder's bookkeeping, done by one warp of each team while the others code tiles.
#pragma once

#include "cuda/blocks.cuh"
#include "cuda/ledger.cuh"

namespace bitfold::cuda {

/// From the clerk to the coders: the next page. It holds all that they need, since the first cache is too
/// busy with the array to keep anything else.
struct PageOrder {
  ListedStrides strides;
  Coding coding;
  Precision precision;
  Intake intake;
  StoredIndex index;
  const std::byte* values;  ///< Of the segment.
  std::uint32_t segment;    ///< `kNoSegment` when no page is left.
  std::uint32_t tile_count;
  TileSite sites[kMaxPageTiles];  ///< The first is safe to load, even in a page with no tiles.
};

/// From the coders to the clerk, and back.
template <class Word, class Pipeline>
struct PageReport {
  std::uint64_t checks[kPageWarps<Word>];
  Word constants[kMostTiles<Word, Pipeline>];
  std::uint16_t entries[kMostTiles<Word, Pipeline>];
  std::uint32_t record_words[kPageWarps<Word>];

  // The clerk's summary, and its answer.
  std::uint32_t is_uniform;
  std::uint32_t table_words;
  std::uint32_t word_count;
  std::byte* records_out;  ///< Null if they are not wanted.
};

template <class Word, class Pipeline>
class PageClerk {
 public:
  BITFOLD_DEVICE explicit PageClerk(const EncodeArguments& arguments)
      : arguments_(arguments), ledger_(arguments) {}

  [[nodiscard]] BITFOLD_DEVICE bool is_page(PageTask task) const {
    return task.page < arguments_.pass.page_count;
  }

  /// Right in lane 0. It is passed to `order` later, so that the wait for it is hidden.
  BITFOLD_DEVICE std::uint32_t draw_ticket() const {
    return Warp::lane() == 0 ? atomicAdd(arguments_.next_ticket, 1) : 0;
  }

  /// `order` holds an earlier one, or `kNoSegment`.
  BITFOLD_DEVICE PageTask order(std::uint32_t ticket, PageOrder& order) const {
    PageTask task{Warp::from_lane(ticket, 0), order.segment};
    const bool is_same_segment =
        task.segment != kNoSegment && task.page - job(task).first_page < job(task).page_count;
    Warp::sync();
    if (BITFOLD_RARELY(!is_same_segment)) {
      task.segment = is_page(task) ? owner_of(arguments_.pass.page_owners, task.page) : kNoSegment;
      Warp::once([&] { order.segment = task.segment; });
      if (!is_page(task)) return task;
      copy_words(order.coding, job(task).coding());
      order.strides.set(Pipeline::shape(job(task).shape), job(task).strides);
      copy_words(order.precision, precision(job(task)));
      if constexpr (kHasExtras<Pipeline>) {
        Warp::once([&] {
          const bool has_index = arguments_.indexes != nullptr && job(task).has_table();
          order.intake = intake(job(task));
          order.index = has_index ? arguments_.indexes[job(task).table] : StoredIndex{};
        });
      }
    }
    const Page page{job(task), task.page - job(task).first_page};
    const auto* values =
        static_cast<const std::byte*>(arguments_.items[page.segment.array].array) + page.segment.first_byte;
    const unsigned tile_count = is_aligned(values, page.type()) ? page.tile_count() : 0;
    if (Warp::lane() < tile_count) order.sites[Warp::lane()] = page.site(Warp::lane());
    Warp::once([&] {
      order.values = values;
      order.tile_count = tile_count;
      if (BITFOLD_RARELY(tile_count == 0)) {
        order.values = reinterpret_cast<const std::byte*>(&page.segment);
        order.sites[0] = TileSite::of({0, {1, 1, 1}}, page.type());
      }
    });
    return task;
  }

  /// A lane for each row of each tile, a round before the coders load it. Rows outside the array are not
  /// worth telling apart, so long as they stay inside the segment.
  BITFOLD_DEVICE void prefetch(PageTask task, const PageOrder& order) const {
    const unsigned size_log2 = element_bytes_log2(Pipeline::type(order.coding.type));
    const std::uint32_t row = order.strides.rows[Warp::lane()] << size_log2;
    const std::uint32_t last = (job(task).tiling.extent.volume() - 1) << size_log2;
    const std::byte* values = order.values;
    BITFOLD_NO_UNROLL
    for (unsigned i = 0, count = order.tile_count; i < count; ++i) {
      const std::uint32_t byte = order.sites[i].first_byte + row;
      prefetch_to_l2(values + lesser(byte, last));
      if (sizeof(Word) == 8) prefetch_to_l2(values + lesser(byte + 128, last));
    }
    // A tile's nulls take one line of the cache.
    const Validity& validity = order.intake.validity;
    if (Pipeline::kTakesNullsAndSlices && validity.bits != nullptr && Warp::lane() < order.tile_count) {
      const std::uint64_t bit = validity.first_bit + (order.sites[Warp::lane()].first_byte >> size_log2);
      prefetch_to_l2(static_cast<const std::byte*>(validity.bits) + bit / 8);
    }
  }

  BITFOLD_DEVICE void publish_size(PageTask task, PageReport<Word, Pipeline>& report) const {
    const Page page{job(task), task.page - job(task).first_page};
    const unsigned lane = Warp::lane();
    const TileEntry first{report.entries[0]};
    bool is_uniform = page.tile_count() == 0;
    if (BITFOLD_RARELY(first.kind() == TileKind::constant && !first.has_nulls())) {
      is_uniform =
          Warp::vote(lane < page.tile_count() && (report.entries[lane] != first.bits ||
                                                  report.constants[lane] != report.constants[0])) == 0;
    }
    const unsigned table_words = is_uniform ? first.word_count() : entry_table_words(page.type());
    const unsigned word_count =
        kCheckWords + table_words +
        Warp::sum({lane < kPageWarps<Word> && !is_uniform ? report.record_words[lane] : 0});
    ledger_.enter(task.page, word_count + (page.number == 0 ? words_before_pages(page.segment) : 0));
    Warp::once([&] {
      report.is_uniform = is_uniform;
      report.table_words = table_words;
      report.word_count = word_count;
    });
  }

  /// Writes all that belongs to a page but its records, and says where those go. False, with nothing done,
  /// while a page before it has no size yet.
  BITFOLD_DEVICE bool try_to_place(PageTask task, PageReport<Word, Pipeline>& report) {
    const SegmentJob& segment = job(task);
    if (!ledger_.try_to_reach(task, segment)) return false;
    const CompressItem& item = arguments_.items[segment.array];
    const std::uint32_t number = task.page - segment.first_page;
    const std::uint32_t start = ledger_.page_start() + (number == 0 ? words_before_pages(segment) : 0);
    const std::uint32_t end = start + report.word_count;
    const std::uint64_t end_byte = 4 * (ledger_.segment_start() + end);
    const bool fits = end_byte <= item.capacity_bytes;
    std::byte* segment_out = static_cast<std::byte*>(item.frame) + 4 * ledger_.segment_start();
    Warp::once([&] {
      report.records_out = fits && !report.is_uniform
                               ? segment_out + std::size_t{4} * (start + kCheckWords + report.table_words)
                               : nullptr;
    });

    // One store for all: the first lanes write the table, the last three the index entry and the check.
    const unsigned lane = Warp::lane();
    std::uint32_t word = 0;
    if (lane < report.table_words) {
      word = report.is_uniform ? static_cast<std::uint32_t>(std::uint64_t{report.constants[0]} >> 32 * lane)
                               : report.entries[2 * lane] | std::uint32_t{report.entries[2 * lane + 1]} << 16;
    }
    const std::uint64_t records = lane < kPageWarps<Word> && !report.is_uniform ? report.checks[lane] : 0;
    const std::uint64_t check = segment.page_seed(number) + Warp::wide_sum(check_term(word, lane) + records);
    const unsigned in_page = (lane + kCheckWords) % kLanes;
    const bool is_index = in_page == kLanes - 1;
    if (in_page < kCheckWords) word = static_cast<std::uint32_t>(check >> 32 * in_page);
    if (is_index) word = end - segment.prefix_words();
    if (fits && (is_index || in_page < kCheckWords + report.table_words)) {
      store_u32(segment_out + (is_index ? segment.index_entry(number) : std::size_t{4} * (start + in_page)),
                word);
    }
    if (BITFOLD_RARELY(number == 0)) begin_segment(task, item, fits);
    if (BITFOLD_RARELY(number + 1 == segment.page_count) && segment.is_last())
      end_frame(task, item, end_byte);
    return true;
  }

 private:
  using Page = PageOf<Pipeline>;

  [[nodiscard]] BITFOLD_DEVICE const SegmentJob& job(PageTask task) const {
    return arguments_.pass.segments[task.segment];
  }
  [[nodiscard]] BITFOLD_DEVICE const Precision& precision(const SegmentJob& segment) const {
    return arguments_.resolved != nullptr ? arguments_.resolved[segment.array]
                                          : arguments_.pass.arrays[segment.array].precision;
  }

  [[nodiscard]] BITFOLD_DEVICE Intake intake(const SegmentJob& segment) const {
    return {validity_of(arguments_.items[segment.array], segment),
            segment.has_table() ? arguments_.books[segment.table] : CodeBook{}};
  }
  [[nodiscard]] BITFOLD_DEVICE std::uint32_t words_before_pages(const SegmentJob& segment) const {
    const bool has_table = Pipeline::kTakesDictionaries && segment.has_table();
    return segment.prefix_words() + (has_table ? table_words(arguments_.table_bodies[segment.table]) : 0);
  }

  BITFOLD_DEVICE void begin_segment(PageTask task, const CompressItem& item, bool fits) const {
    const SegmentJob& segment = job(task);
    const std::uint64_t start = 4 * ledger_.segment_start();
    if (segment.position > 0) Warp::once([&] { publish(arguments_.segment_starts + task.segment, start); });
    if (!fits) return;
    write_headers(static_cast<std::byte*>(item.frame), start, segment,
                  arguments_.pass.header_words + arguments_.pass.arrays[segment.array].first_word,
                  precision(segment), Warp::lane(), kLanes);
  }

  BITFOLD_DEVICE void end_frame(PageTask task, const CompressItem& item, std::uint64_t end_byte) const {
    const SegmentJob& segment = job(task);
    const Outcome outcome = outcome_of(item, segment, end_byte + segment.directory_bytes());
    Warp::once([&] { arguments_.outcomes[segment.array] = outcome; });
    if (Warp::agreed(outcome.status != Status::ok)) return;
    // Every page before this one has its size, so nothing keeps their clerks from placing them.
    const std::uint64_t* starts = arguments_.segment_starts + (task.segment - segment.position + 1);
    BITFOLD_NO_UNROLL
    for (std::uint32_t first = 0; first < segment.directory_entries; first += kLanes) {
      const std::uint32_t i = first + Warp::lane();
      const std::uint64_t start = await(starts + i, i < segment.directory_entries);
      if (i < segment.directory_entries)
        store_u64(static_cast<std::byte*>(item.frame) + end_byte + kDirectoryEntryBytes * i, start);
    }
  }

  const EncodeArguments& arguments_;
  Ledger ledger_;
};

}  // namespace bitfold::cuda

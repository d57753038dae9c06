// The encoder: one launch from arrays to frames.
//
// As many blocks as fit the device draw pages from a counter, since CUDA does not promise that blocks start
// in order. A page's place is the sum of the sizes of all before it. So a block publishes a page's size as
// soon as it is coded, keeps it in shared memory, and places it one round later, when the sizes before it
// have had a whole round to arrive. A block waits only for pages that running blocks have drawn before its
// own, so the lowest unfinished page can always go on.
#include "cuda/blocks.cuh"

namespace bitfold::cuda {
namespace {

template <class Word>
struct EncodeShared {
  static constexpr unsigned kWarps = kPageWarps<Word>;

  /// A page is coded before one barrier, summed up after it, and placed after the next.
  struct Page {
    std::uint64_t checks[kWarps];
    std::uint64_t check;
    Word constants[kMaxPageTiles / (sizeof(Word) / 4)];
    std::uint16_t entries[kMaxPageTiles];
    std::uint16_t starts[kWarps + 1];  ///< Of each warp's records, in words from the start of the page.
    std::uint16_t is_uniform;
  };

  /// Each warp's part of the sizes since the block's last page: in earlier segments, and in this one.
  struct Gap {
    std::uint32_t before[kWarps];
    std::uint32_t within[kWarps];
  };

  std::uint32_t records[2][kWarps][WarpTile<Word>::kBufferWords];
  Page pages[3];
  Gap gaps[2];
  std::uint32_t tickets[2];
};

template <class Word, class Pipeline>
class PageEncoder {
  using Shared = EncodeShared<Word>;
  using Page = typename Shared::Page;
  static constexpr unsigned kWarps = Shared::kWarps;

 public:
  BITFOLD_DEVICE explicit PageEncoder(const EncodeArguments& arguments) : arguments_(arguments) {}

  BITFOLD_DEVICE void run() {
    if (threadIdx.x == 0) shared().tickets[1] = atomicAdd(arguments_.next_ticket, 1);
    sync_block();
    Task current{shared().tickets[1], 0};
    Task waiting{kNoPage, 0};
    for (unsigned half = 0, slot = 0, old_slot = 0;;
         half ^= 1, old_slot = slot, slot = slot == 2 ? 0 : slot + 1) {
      const bool has_page = current.page < arguments_.pass.page_count;
      if (has_page) {
        const std::uint32_t ticket = threadIdx.x == 0 ? atomicAdd(arguments_.next_ticket, 1) : 0;
        if (current.page - job(current).first_page >= job(current).page_count) {
          current.segment = owner_of(arguments_.pass.page_owners, current.page);
        }
        code(current, shared().pages[slot], shared().records[half][warp_number()]);
        if (threadIdx.x == 0) shared().tickets[half] = ticket;
      }
      if (waiting.page != kNoPage) sum_gap(waiting, shared().gaps[half]);
      sync_block();
      if (has_page && warp_number() == 0) sum_up(current, shared().pages[slot]);
      if (waiting.page != kNoPage) {
        cross_gap(waiting, shared().gaps[half]);
        place(waiting, shared().pages[old_slot], shared().records[half ^ 1][warp_number()]);
      }
      if (!has_page) return;
      waiting = current;
      current.page = shared().tickets[half];
    }
  }

 private:
  static constexpr std::uint32_t kNoPage = ~0U;

  struct Task {
    std::uint32_t page;  ///< In the pass.
    std::uint32_t segment;
  };

  BITFOLD_DEVICE static Shared& shared() { return shared_memory<Shared>(); }
  BITFOLD_DEVICE const SegmentJob& job(Task task) const { return arguments_.pass.segments[task.segment]; }
  BITFOLD_DEVICE const Precision& precision(const SegmentJob& segment) const {
    return arguments_.resolved != nullptr ? arguments_.resolved[segment.array]
                                          : arguments_.pass.arrays[segment.array].precision;
  }

  /// Each warp codes its tiles into its own buffer.
  BITFOLD_DEVICE void code(Task task, Page& page, std::uint32_t* records) const {
    const SegmentJob& segment = job(task);
    const auto* values =
        static_cast<const std::byte*>(arguments_.items[segment.array].array) + segment.first_byte;
    WarpTile<Word> tile;
    tile.type = Pipeline::type(segment.type);
    tile.precision = precision(segment);
    const std::uint32_t first_tile = (task.page - segment.first_page) * page_tiles(tile.type);
    const unsigned tile_count = tiles_per_warp<Word>(tile.type);
    std::uint64_t check = 0;
    unsigned used = 0;
    Warp::sync();
    BITFOLD_NO_UNROLL
    for (unsigned k = 0; k < tile_count; ++k) {
      const unsigned i = warp_number() * tile_count + k;
      TileEntry entry;
      if (first_tile + i < segment.tiling.tile_count && is_aligned(values, tile.type)) {
        const std::byte* first = values + aim(tile, segment.tiling, first_tile + i);
        entry = encode_tile<Pipeline>(tile, segment.program, first, segment.tiling.strides, records, used);
        Warp::sync();
        check += check_share(records + used, entry.word_count(), record_position(i));
        if (entry.kind() == TileKind::constant) {
          Warp::once([&] { page.constants[i] = Record<Warp>::load_word<Word>(records + used); });
        }
        used += entry.word_count();
      }
      Warp::once([&] { page.entries[i] = static_cast<std::uint16_t>(entry.bits); });
      Warp::sync();
    }
    check = Warp::wide_sum(check);
    Warp::once([&] { page.checks[warp_number()] = check; });
  }

  /// Word `i` of what follows the page's check and precedes the warps' records.
  BITFOLD_DEVICE static std::uint32_t table_word(const Page& page, bool is_uniform, unsigned i) {
    return is_uniform ? static_cast<std::uint32_t>(std::uint64_t{page.constants[0]} >> 32 * i)
                      : page.entries[2 * i] | std::uint32_t{page.entries[2 * i + 1]} << 16;
  }

  /// One warp lays the page out and publishes its size.
  BITFOLD_DEVICE void sum_up(Task task, Page& page) const {
    const SegmentJob& segment = job(task);
    const Type type = Pipeline::type(segment.type);
    const std::uint32_t number = task.page - segment.first_page;
    const unsigned lane = Warp::lane();
    const bool has_tile = lane < segment.tiles_in(number);
    const TileEntry entry{has_tile ? page.entries[lane] : 0U};
    const bool is_uniform = Warp::vote(has_tile && (entry.kind() != TileKind::constant ||
                                                    page.constants[lane] != page.constants[0])) == 0;
    const unsigned table_words =
        is_uniform ? TileEntry{page.entries[0]}.word_count() : entry_table_words(type);
    const Warp::Words sizes{is_uniform ? 0 : entry.word_count()};
    const unsigned words = kCheckWords + table_words + Warp::sum(sizes);
    Warp::once([&] {
      publish(arguments_.page_words + task.page, words + (number == 0 ? segment.prefix_words() : 0));
    });

    const unsigned start = kCheckWords + table_words + Warp::exclusive_sum(sizes).mine;
    const unsigned per_warp = tiles_per_warp<Word>(type);
    if (lane < page_tiles(type) && (lane & (per_warp - 1)) == 0) {
      page.starts[lane >> lowest_one(per_warp)] = static_cast<std::uint16_t>(start);
    }
    const std::uint64_t check =
        Warp::wide_sum((lane < table_words ? check_term(table_word(page, is_uniform, lane), lane) : 0) +
                       (lane < kWarps && !is_uniform ? page.checks[lane] : 0));
    Warp::once([&] {
      page.starts[kWarps] = static_cast<std::uint16_t>(words);
      page.check = check + segment.page_seed(number);
      page.is_uniform = is_uniform;
    });
  }

  BITFOLD_DEVICE std::uint32_t sum_sizes(std::uint32_t first_page, std::uint32_t end_page) const {
    std::uint32_t sum = 0;
    BITFOLD_NO_UNROLL
    for (std::uint32_t page = first_page + threadIdx.x; page < end_page; page += kWarps * kLanes) {
      sum += await(arguments_.page_words + page);
    }
    return Warp::sum({sum});
  }

  /// Collects the sizes of the pages of this array between the last that the block placed and this one.
  BITFOLD_DEVICE void sum_gap(Task task, typename Shared::Gap& gap) {
    const SegmentJob& segment = job(task);
    if (summed_ <= segment.array_first_page) {
      summed_ = segment.array_first_page;
      segment_start_ = segment.frame_header_words;
      within_ = 0;
    }
    if (summed_ < segment.first_page) {
      const std::uint32_t before = sum_sizes(summed_, segment.first_page);
      Warp::once([&] { gap.before[warp_number()] = before; });
    }
    const std::uint32_t within = sum_sizes(greater(summed_, segment.first_page), task.page);
    Warp::once([&] { gap.within[warp_number()] = within; });
  }

  BITFOLD_DEVICE void cross_gap(Task task, const typename Shared::Gap& gap) {
    const unsigned lane = Warp::lane();
    if (summed_ < job(task).first_page) {
      segment_start_ += within_ + Warp::wide_sum(lane < kWarps ? gap.before[lane] : 0);
      within_ = 0;
    }
    within_ += Warp::sum({lane < kWarps ? gap.within[lane] : 0});
    summed_ = task.page;
  }

  BITFOLD_DEVICE void place(Task task, const Page& page, const std::uint32_t* records) const {
    const SegmentJob& segment = job(task);
    const CompressItem& item = arguments_.items[segment.array];
    const std::uint32_t number = task.page - segment.first_page;
    const std::uint32_t start = within_ + (number == 0 ? segment.prefix_words() : 0);
    const std::uint64_t end_byte = 4 * (segment_start_ + start + page.starts[kWarps]);
    std::byte* segment_out = static_cast<std::byte*>(item.frame) + 4 * segment_start_;
    std::byte* out = segment_out + std::size_t{4} * start;
    const unsigned lane = Warp::lane();
    const unsigned warp = warp_number();
    if (end_byte <= item.capacity_bytes) {
      copy_out(out + std::size_t{4} * page.starts[warp], records, page.starts[warp + 1] - page.starts[warp]);
      // Warp 0 is the busiest, with summing up.
      if (warp == 1) {
        if (lane < page.starts[0]) {
          store_u32(out + std::size_t{4} * lane, lane < kCheckWords
                                                     ? static_cast<std::uint32_t>(page.check >> 32 * lane)
                                                     : table_word(page, page.is_uniform, lane - kCheckWords));
        }
        Warp::once([&] {
          store_u32(segment_out + segment.index_entry(number),
                    start + page.starts[kWarps] - segment.prefix_words());
        });
      }
    }
    if (warp != 2) return;
    if (number == 0) Warp::once([&] { begin_segment(task, item, end_byte); });
    if (segment.is_last() && number + 1 == segment.page_count) end_frame(task, item, end_byte);
  }

  BITFOLD_DEVICE static void copy_out(std::byte* out, const std::uint32_t* words, unsigned count) {
    if (is_word_aligned(out)) {
      auto* aligned = reinterpret_cast<std::uint32_t*>(out);
      BITFOLD_NO_UNROLL
      for (unsigned i = Warp::lane(); i < count; i += 2 * kLanes) {
        aligned[i] = words[i];
        if (i + kLanes < count) aligned[i + kLanes] = words[i + kLanes];
      }
    } else {
      BITFOLD_NO_UNROLL
      for (unsigned i = Warp::lane(); i < 4 * count; i += kLanes)
        out[i] = reinterpret_cast<const std::byte*>(words)[i];
    }
  }

  BITFOLD_DEVICE void begin_segment(Task task, const CompressItem& item, std::uint64_t end_byte) const {
    const SegmentJob& segment = job(task);
    if (segment.position > 0) publish(arguments_.segment_starts + task.segment, 4 * segment_start_);
    if (end_byte > item.capacity_bytes) return;
    write_headers(static_cast<std::byte*>(item.frame), 4 * segment_start_, segment,
                  arguments_.pass.header_words + arguments_.pass.arrays[segment.array].first_word,
                  precision(segment));
  }

  BITFOLD_DEVICE void end_frame(Task task, const CompressItem& item, std::uint64_t end_byte) const {
    const SegmentJob& segment = job(task);
    const std::uint64_t frame_bytes = end_byte + segment.directory_bytes();
    const Status status = !is_aligned(item.array, segment.type) ? Status::invalid_argument
                          : frame_bytes > item.capacity_bytes   ? Status::buffer_too_small
                                                                : Status::ok;
    Warp::once([&] { arguments_.outcomes[segment.array] = {frame_bytes, status}; });
    Warp::sync();
    if (status != Status::ok) return;
    const std::uint64_t* starts = arguments_.segment_starts + (task.segment - segment.position + 1);
    BITFOLD_NO_UNROLL
    for (std::uint32_t i = Warp::lane(); i < segment.directory_entries; i += kLanes) {
      store_u64(static_cast<std::byte*>(item.frame) + end_byte + kDirectoryEntryBytes * i, await(starts + i));
    }
  }

  const EncodeArguments& arguments_;
  // Pages below `summed_` take up the frame to word `segment_start_ + within_`.
  std::uint32_t summed_ = 0;
  std::uint32_t within_ = 0;
  std::uint64_t segment_start_ = 0;
};

/// Three blocks are what an H100's shared memory holds.
template <class Word, class Pipeline>
__global__ void __launch_bounds__(kPageWarps<Word>* kLanes, 3)
    encode_pages(const __grid_constant__ EncodeArguments arguments) {
  PageEncoder<Word, Pipeline>(arguments).run();
}

}  // namespace

Kernel<EncodeArguments> encode_kernel(const Pass& pass) {
  return with_best_pipeline(pass, []<class Word, class Pipeline>(Word, Pipeline) {
    return Kernel<EncodeArguments>{encode_pages<Word, Pipeline>, kPageWarps<Word> * kLanes,
                                   sizeof(EncodeShared<Word>)};
  });
}

}  // namespace bitfold::cuda

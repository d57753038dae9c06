// The decoder: one launch from frames to arrays.
//
// A block takes one page or two. Two warps open each; then all warps decode a tile each, page after page,
// and at the end the checks are added up. No block waits for the headers to be checked: each stays inside
// the frame by its own comparisons.
#include "cuda/blocks.cuh"

namespace bitfold::cuda {
namespace {

/// The higher statuses say more than `damaged` does, and so win.
BITFOLD_DEVICE void report(Outcome& outcome, Status status) {
  atomicMax(reinterpret_cast<std::uint32_t*>(&outcome.status), static_cast<std::uint32_t>(status));
}

template <class Word>
struct OpenPage {
  struct alignas(16) Tile {
    TileSite site;
    TileEntry entry;
    std::uint32_t first_word;  ///< Of its record, in the page.
  };

  Tile tiles[kMaxPageTiles * sizeof(std::uint32_t) / sizeof(Word)];
  Coding coding;
  Precision precision;
  Outcome* outcome;
  std::byte* values;  ///< Of the segment.
  const std::byte* data;
  std::uint32_t tile_count;  ///< 0 if the page is not legal.
  bool is_uniform;
  std::uint64_t due_check;  ///< What the records must add to the check.
  std::uint64_t checks[kPageWarps<Word>];
  bool faults[kPageWarps<Word>];

  BITFOLD_DEVICE void clear() {
    if (Warp::lane() < kPageWarps<Word>) {
      checks[Warp::lane()] = 0;
      faults[Warp::lane()] = false;
    }
    Warp::once([&] { due_check = tile_count = 0; });
  }

  /// By one thread, after all tiles.
  BITFOLD_DEVICE void close() const {
    std::uint64_t check = 0;
    bool has_fault = false;
    for (unsigned warp = 0; warp < kPageWarps<Word>; ++warp) {
      check += checks[warp];
      has_fault |= faults[warp];
    }
    if (has_fault || check != due_check) report(*outcome, Status::damaged);
  }
};

template <class Word>
struct DecodeShared {
  std::uint32_t records[kPageWarps<Word>][WarpTile<Word>::kBufferWords];
  OpenPage<Word> pages[kMostBlockPages];
};

BITFOLD_DEVICE void check_segment(const DecodeArguments& arguments, std::uint32_t number) {
  const DevicePass& pass = arguments.pass;
  if (number >= pass.page_owners.count) return;
  const SegmentJob& segment = pass.segments[number];
  const DecompressItem& item = arguments.items[segment.array];
  const Status status = check_item(item, segment, pass.header_words + pass.arrays[segment.array].first_word);
  if (status != Status::ok) report(arguments.outcomes[segment.array], status);
}

/// `wait_for_copies` and a sync of the warp end it.
BITFOLD_DEVICE void start_copying(std::uint32_t* words, const std::byte* in, unsigned count) {
  if (BITFOLD_MOSTLY(is_word_aligned(in))) {
    for_each_word(
        count, [](int) { return 0; },
        [&](int i, int, bool is_real) {
          if (is_real) start_copy(words + i, reinterpret_cast<const std::uint32_t*>(in) + i);
        });
  } else {
    for_each_word(
        count, [&](int i) { return load_u32(in + std::ptrdiff_t{4} * i); },
        [&](int i, std::uint32_t word, bool is_real) {
          if (is_real) words[i] = word;
        });
  }
}

/// Opening a page keeps the block's other warps waiting, so two warps share it, with a lane a tile each.
template <class Word, class Pipeline>
class PageOpener {
 public:
  BITFOLD_DEVICE PageOpener(const DecodeArguments& arguments, std::uint32_t page_in_pass)
      : arguments_(arguments),
        of_(arguments.pass.segments[owner_of(arguments.pass.page_owners, page_in_pass)], page_in_pass),
        item_(arguments.items[of_.segment.array]),
        frame_(frame_of(item_)),
        bytes_(find_page(find_segment(frame_, of_.segment), of_.segment, of_.number)) {}

  /// Finds the records. `page.tile_count` stays 0 unless they are all inside the page.
  BITFOLD_DEVICE void read_table(OpenPage<Word>& page) const {
    Warp::once([&] { page.outcome = arguments_.outcomes + of_.segment.array; });
    if (!is_aligned(item_.array, of_.type())) return;  // Reported with the headers.
    const unsigned body_words = static_cast<unsigned>(bytes_.size) / 4 - kCheckWords;
    const bool is_uniform = is_uniform_page(body_words, of_.type());
    const unsigned table_words = is_uniform ? body_words : entry_table_words(of_.type());
    if (bytes_.size == 0 || body_words < table_words) return Warp::once([&] { page.faults[0] = true; });

    const unsigned lane = Warp::lane();
    const std::uint32_t word =
        lane / 2 < table_words ? load_u32(bytes_.data + std::size_t{4} * (kCheckWords + lane / 2)) : 0;
    const std::uint64_t check = load_u64(bytes_.data);
    const TileEntry listed{is_uniform ? 0 : word >> lane % 2 * 16 & 0xFFFF};
    if (Warp::vote(!is_legal_entry(listed, lane < of_.tile_count(), of_.type())) != 0 ||
        table_words + Warp::sum({listed.word_count()}) != body_words) {
      return Warp::once([&] { page.faults[0] = true; });
    }
    const unsigned first_word =
        kCheckWords + (is_uniform ? 0 : table_words + Warp::exclusive_sum({listed.word_count()}).mine);
    if (lane < of_.tile_count()) {
      page.tiles[lane].entry = is_uniform ? TileEntry::of(TileKind::constant, body_words) : listed;
      page.tiles[lane].first_word = first_word;
    }
    const std::uint64_t table_check = Warp::wide_sum(lane % 2 == 0 ? check_term(word, lane / 2) : 0);
    Warp::once([&] {
      page.data = bytes_.data;
      page.tile_count = of_.tile_count();
      page.is_uniform = is_uniform;
      page.due_check = check - of_.segment.page_seed(of_.number) - table_check;
    });
  }

  /// Finds where the values go.
  BITFOLD_DEVICE void find_sites(OpenPage<Word>& page) const {
    const SegmentJob& segment = of_.segment;
    if (bytes_.size == 0) return;
    if (Warp::lane() < of_.tile_count()) page.tiles[Warp::lane()].site = of_.site(Warp::lane());
    copy_words(page.coding, segment.coding());
    Warp::once([&] {
      page.values = static_cast<std::byte*>(item_.array) + segment.first_byte;
      page.precision.step = step_of(frame_, segment, arguments_.pass.arrays);
    });
    // Between them, the blocks ask for all of the frame a few microseconds before it is needed.
    constexpr std::uint64_t kAheadBytes = 1 << 20;
    if (bytes_.data + bytes_.size + kAheadBytes > frame_.data + frame_.size) return;
    BITFOLD_NO_UNROLL
    for (unsigned at = 128 * Warp::lane(); at < bytes_.size; at += 128 * kLanes)
      prefetch_to_l2(bytes_.data + kAheadBytes + at);
  }

 private:
  const DecodeArguments& arguments_;
  PageOf<Pipeline> of_;
  const DecompressItem& item_;
  Stretch frame_;
  Stretch bytes_;
};

template <class Word>
BITFOLD_DEVICE void start_fetch(const OpenPage<Word>& page, unsigned tile, std::uint32_t* record) {
  if (tile >= page.tile_count) return;
  const auto& listed = page.tiles[tile];
  start_copying(record, in_global(page.data) + std::size_t{4} * listed.first_word, listed.entry.word_count());
}

/// Decodes tile `i`, whose record is on its way into the buffer, and frees the buffer.
template <class Pipeline, class Word>
BITFOLD_DEVICE void decode_fetched(WarpTile<Word>& tile, OpenPage<Word>& page, unsigned i,
                                   std::uint32_t* record) {
  const unsigned warp = i % kPageWarps<Word>;
  const TileEntry entry = page.tiles[i].entry;
  tile.type = Pipeline::type(page.coding.type);
  tile.precision = &page.precision;
  page.tiles[i].site.aim(tile, page.coding);
  wait_for_copies();
  Warp::sync();
  const std::uint64_t check =
      Warp::wide_sum(check_share(record, page.is_uniform ? 0 : entry.word_count(), record_position(i)));
  Warp::once([&] { page.checks[warp] += check; });
  if (BITFOLD_RARELY(!decode_tile<Pipeline>(tile, page.coding.program, entry, record)))
    Warp::once([&] { page.faults[warp] = true; });
  tile.arrange_by_rows();
  Warp::sync();
}

template <class Word, class Pipeline>
BITFOLD_DEVICE void decode_share(DecodeShared<Word>& shared, unsigned page_count, unsigned warp) {
  // Memory takes a page's rows best when they come together. Narrow types have the time to spare least.
  constexpr bool kStoresInStep = element_bytes_log2(Pipeline::kType.value_or(Type::u8)) > 1;
  std::uint32_t* record = shared.records[warp];
  start_fetch(shared.pages[0], warp, record);
  for (unsigned number = 0, first = 0; number < page_count;) {
    OpenPage<Word>& page = shared.pages[number];
    const unsigned i = first + warp;
    const bool has_tile = i < page.tile_count;
    WarpTile<Word> tile;
    if (has_tile) decode_fetched<Pipeline>(tile, page, i, record);
    first += kPageWarps<Word>;
    if (first >= page.tile_count) {
      first = 0;
      ++number;
    }
    // The next record had better not queue behind this tile's stores.
    if (number < page_count) start_fetch(shared.pages[number], first + warp, record);
    if constexpr (kStoresInStep) sync_block();
    if (has_tile) tile.store(page.values + page.tiles[i].site.first_byte, page.coding.strides);
  }
}

template <class Word, class Pipeline>
__global__ void __launch_bounds__(kPageWarps<Word>* kLanes, Pipeline::kType || sizeof(Word) == 8 ? 4 : 3)
    decode_pages(const __grid_constant__ DecodeArguments arguments) {
  if (blockIdx.x < arguments.header_blocks)
    return check_segment(arguments, blockIdx.x * blockDim.x + threadIdx.x);
  auto& shared = shared_memory<DecodeShared<Word>>();
  const unsigned warp = Warp::number();
  if (const unsigned number = warp / 2; number < arguments.pages_per_block) {
    const std::uint32_t block = blockIdx.x - arguments.header_blocks;
    const std::uint32_t page_in_pass =
        (block / kBlocksAbreast * arguments.pages_per_block + number) * kBlocksAbreast +
        block % kBlocksAbreast;
    OpenPage<Word>& page = shared.pages[number];
    if (warp % 2 == 0) page.clear();
    if (page_in_pass < arguments.pass.page_count) {
      const PageOpener<Word, Pipeline> opener(arguments, page_in_pass);
      if (warp % 2 == 0) {
        opener.read_table(page);
      } else {
        opener.find_sites(page);
      }
    }
  }
  sync_block();
  decode_share<Word, Pipeline>(shared, arguments.pages_per_block, warp);
  sync_block();
  if (threadIdx.x < arguments.pages_per_block) shared.pages[threadIdx.x].close();
}

}  // namespace

Kernel<DecodeArguments> decode_kernel(const Pass& pass) {
  return with_best_pipeline(pass, []<class Word, class Pipeline>(Word, Pipeline) {
    return Kernel<DecodeArguments>{decode_pages<Word, Pipeline>, kPageWarps<Word> * kLanes,
                                   sizeof(DecodeShared<Word>)};
  });
}

}  // namespace bitfold::cuda

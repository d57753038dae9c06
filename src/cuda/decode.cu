// The decoder: one launch from frames to arrays.
//
// A block takes a few pages. First each warp opens one of them. Then all warps go through them in step, so
// that neighbouring tiles are written together, and they meet again only to add up the checks. No block
// waits for the headers to be checked: each stays inside the frame by its own comparisons.
#include "cuda/blocks.cuh"

namespace bitfold::cuda {
namespace {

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
  bool shares_sectors;  ///< Whether neighbouring tiles write to the same sectors of memory.
  std::uint64_t due_check;  ///< What the records must add to the check.
  std::uint64_t checks[kPageWarps<Word>];
  bool faults[kPageWarps<Word>];
};

template <class Word>
struct DecodeShared {
  std::uint32_t records[kPageWarps<Word>][WarpTile<Word>::kBufferWords];
  OpenPage<Word> pages[kPageWarps<Word>];
};

BITFOLD_DEVICE void report(Outcome& outcome, Status status) {
  atomicMax(reinterpret_cast<std::uint32_t*>(&outcome.status), static_cast<std::uint32_t>(status));
}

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
  if (is_word_aligned(in)) {
    for_each_word(count, [&](unsigned i) { start_copy(words + i, reinterpret_cast<const std::uint32_t*>(in) + i); });
  } else {
    for_each_word(count, [&](unsigned i) { words[i] = load_u32(in + std::size_t{4} * i); });
  }
}

/// Finds a page and lists its tiles, a lane for each. False if it is not legal.
template <class Word>
BITFOLD_DEVICE bool open_page(const DecodeArguments& arguments, std::uint32_t page_in_pass, OpenPage<Word>& page) {
  const DevicePass& pass = arguments.pass;
  const SegmentJob& segment = pass.segments[owner_of(pass.page_owners, page_in_pass)];
  const std::uint32_t number = page_in_pass - segment.first_page;
  const DecompressItem& item = arguments.items[segment.array];
  Warp::once([&] { page.outcome = arguments.outcomes + segment.array; });
  if (!is_aligned(item.array, segment.type)) return true;  // Reported with the headers.
  const Stretch frame = frame_of(item);
  const Stretch bytes = find_page(find_segment(frame, segment), segment, number);
  if (bytes.size == 0) return false;
  if (arguments.ahead) {
    const std::uint64_t first = static_cast<std::uint64_t>(bytes.data - frame.data) + arguments.ahead;
    const unsigned count = first + bytes.size <= frame.size ? bytes.size : 0;
    BITFOLD_NO_UNROLL
    for (unsigned at = 128 * Warp::lane(); at < count; at += 128 * kLanes) prefetch_to_l2(frame.data + first + at);
  }
  const unsigned body_words = static_cast<unsigned>(bytes.size) / 4 - kCheckWords;
  const bool is_uniform = is_uniform_page(body_words, segment.type);
  const unsigned table_words = is_uniform ? body_words : entry_table_words(segment.type);
  if (body_words < table_words) return false;

  const unsigned lane = Warp::lane();
  const unsigned tile_count = segment.tiles_in(number);
  const std::uint32_t word = lane / 2 < table_words ? load_u32(bytes.data + std::size_t{4} * (kCheckWords + lane / 2)) : 0;
  const std::uint64_t check = load_u64(bytes.data);
  const TileEntry listed{is_uniform ? 0 : word >> lane % 2 * 16 & 0xFFFF};
  if (Warp::vote(!is_legal_entry(listed, lane < tile_count, segment.type)) != 0 ||
      table_words + Warp::sum({listed.word_count()}) != body_words) {
    return false;
  }
  const unsigned first_word = kCheckWords + (is_uniform ? 0 : table_words + Warp::exclusive_sum({listed.word_count()}).mine);
  if (lane < tile_count) {
    page.tiles[lane] = {TileSite::of(segment, segment.first_tile(number) + lane),
                        is_uniform ? TileEntry::of(TileKind::constant, body_words) : listed, first_word};
  }
  copy_words(page.coding, segment.coding());
  const std::uint64_t table_check = Warp::wide_sum(lane % 2 == 0 ? check_term(word, lane / 2) : 0);
  Warp::once([&] {
    page.values = static_cast<std::byte*>(item.array) + segment.first_byte;
    page.data = bytes.data;
    page.precision.step = step_of(frame, segment, pass.arrays);
    const auto offsets = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(page.values)) |
        (segment.shape.is_line() ? 0 : segment.strides.y << element_bytes_log2(segment.type));
    page.shares_sectors = offsets % 32 != 0 || segment.tiling.transposed || arguments.always_sync;
    page.tile_count = tile_count;
    page.is_uniform = is_uniform;
    page.due_check = check - segment.page_seed(number) - table_check;
  });
  return true;
}

template <class Word>
BITFOLD_DEVICE void start_fetch(const OpenPage<Word>& page, unsigned tile, std::uint32_t* record) {
  if (tile >= page.tile_count) return;
  const auto& listed = page.tiles[tile];
  start_copying(record, in_global(page.data) + std::size_t{4} * listed.first_word, listed.entry.word_count());
}

/// Decodes tile `i`, whose record is on its way into the buffer, and frees the buffer.
template <class Pipeline, class Word>
BITFOLD_DEVICE void decode_fetched(WarpTile<Word>& tile, OpenPage<Word>& page, unsigned i, std::uint32_t* record) {
  const TileEntry entry = page.tiles[i].entry;
  tile.type = Pipeline::type(page.coding.type);
  tile.precision = &page.precision;
  page.tiles[i].site.aim(tile, page.coding);
  wait_for_copies();
  Warp::sync();
  const std::uint64_t check = Warp::wide_sum(check_share(record, page.is_uniform ? 0 : entry.word_count(), record_position(i)));
  Warp::once([&] { page.checks[warp_number()] += check; });
  if (!decode_tile<Pipeline>(tile, page.coding.program, entry, record)) Warp::once([&] { page.faults[warp_number()] = true; });
  tile.arrange_by_rows();
  Warp::sync();
}

template <class Word, class Pipeline>
BITFOLD_DEVICE void decode_share(DecodeShared<Word>& shared, unsigned page_count) {
  std::uint32_t* record = shared.records[warp_number()];
  start_fetch(shared.pages[0], warp_number(), record);
  for (unsigned number = 0, first = 0; number < page_count;) {
    OpenPage<Word>& page = shared.pages[number];
    const unsigned i = first + warp_number();
    const bool has_tile = i < page.tile_count;
    WarpTile<Word> tile;
    if (has_tile) decode_fetched<Pipeline>(tile, page, i, record);
    first += kPageWarps<Word>;
    if (first >= page.tile_count) {
      first = 0;
      ++number;
    }
    // The next record had better not queue behind this tile's stores.
    if (number < page_count) start_fetch(shared.pages[number], first + warp_number(), record);
    // The second cache reads a sector from memory unless all of it is written at about the same time.
    if (page.tile_count > 0 && page.shares_sectors) sync_block();
    if (has_tile) tile.store(page.values + page.tiles[i].site.first_byte, page.coding.strides);
  }
}

template <class Word, class Pipeline>
__global__ void __launch_bounds__(kPageWarps<Word>* kLanes, Pipeline::kIsPreset || sizeof(Word) == 8 ? 4 : 3)
    decode_pages(const __grid_constant__ DecodeArguments arguments) {
  if (blockIdx.x < arguments.header_blocks) return check_segment(arguments, blockIdx.x * blockDim.x + threadIdx.x);
  auto& shared = shared_memory<DecodeShared<Word>>();
  const std::uint32_t page_in_pass = (blockIdx.x - arguments.header_blocks) * arguments.pages_per_block + warp_number();
  const bool has_page = warp_number() < arguments.pages_per_block && page_in_pass < arguments.pass.page_count;
  OpenPage<Word>& page = shared.pages[warp_number()];
  if (Warp::lane() < kPageWarps<Word>) {
    page.checks[Warp::lane()] = 0;
    page.faults[Warp::lane()] = false;
  }
  Warp::once([&] {
    
    page.tile_count = 0;
    page.due_check = 0;
  });
  if (has_page && !open_page(arguments, page_in_pass, page)) Warp::once([&] { page.faults[0] = true; });
  sync_block();
  decode_share<Word, Pipeline>(shared, arguments.pages_per_block);
  sync_block();
  if (threadIdx.x >= kPageWarps<Word>) return;
  const OpenPage<Word>& done = shared.pages[threadIdx.x];
  std::uint64_t check = 0;
  bool has_fault = false;
  for (unsigned warp = 0; warp < kPageWarps<Word>; ++warp) {
    check += done.checks[warp];
    has_fault |= done.faults[warp];
  }
  if (has_fault || check != done.due_check) report(*done.outcome, Status::damaged);
}

}  // namespace

Kernel<DecodeArguments> decode_kernel(const Pass& pass) {
  return with_best_pipeline(pass, []<class Word, class Pipeline>(Word, Pipeline) {
    return Kernel<DecodeArguments>{decode_pages<Word, Pipeline>, kPageWarps<Word> * kLanes,
                                   sizeof(DecodeShared<Word>)};
  });
}

}  // namespace bitfold::cuda

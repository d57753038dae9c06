// The decoder: one launch from frames to arrays. Warps work alone, and meet only to add up a page's check.
// No block waits for the headers to be checked: each stays inside the frame by its own comparisons.
#include "cuda/blocks.cuh"

namespace bitfold::cuda {
namespace {

template <class Word>
struct DecodeShared {
  std::uint32_t records[kPageWarps<Word>][WarpTile<Word>::kBufferWords];
  std::uint64_t checks[kPageWarps<Word>];
};

BITFOLD_DEVICE void report(Outcome& outcome, Status status) {
  atomicMax(reinterpret_cast<std::uint32_t*>(&outcome.status), static_cast<std::uint32_t>(status));
}

BITFOLD_DEVICE void check_segment(const DecodeArguments& arguments, std::uint32_t number) {
  const DevicePass& pass = arguments.pass;
  if (number >= pass.page_owners.count) return;
  const SegmentJob& segment = pass.segments[number];
  const DecompressItem& item = arguments.items[segment.array];
  const Status status =
      is_aligned(item.array, segment.type)
          ? check_headers(frame_of(item), segment, pass.header_words + pass.arrays[segment.array].first_word)
          : Status::invalid_argument;
  if (status != Status::ok) report(arguments.outcomes[segment.array], status);
}

BITFOLD_DEVICE void copy_in(std::uint32_t* words, const std::byte* in, unsigned count) {
  Warp::sync();
  if (is_word_aligned(in)) {
    const auto* aligned = reinterpret_cast<const std::uint32_t*>(in);
    BITFOLD_NO_UNROLL
    for (unsigned i = Warp::lane(); i < count; i += 2 * kLanes) {
      start_copy(words + i, aligned + i);
      if (i + kLanes < count) start_copy(words + i + kLanes, aligned + i + kLanes);
    }
    wait_for_copies();
  } else {
    BITFOLD_NO_UNROLL
    for (unsigned i = Warp::lane(); i < count; i += kLanes) words[i] = load_u32(in + std::size_t{4} * i);
  }
  Warp::sync();
}

/// A page's entries, one in each lane.
struct PageTable {
  const std::byte* records = nullptr;  ///< Null if the page is not legal.
  TileEntry entry;
  bool is_uniform = false;
  std::uint64_t check_share = 0;

  BITFOLD_DEVICE PageTable(Stretch page, Type type, unsigned tile_count) {
    if (page.size == 0) return;
    const std::byte* body = page.data + std::size_t{4} * kCheckWords;
    const unsigned body_words = static_cast<unsigned>(page.size) / 4 - kCheckWords;
    is_uniform = is_uniform_page(body_words, type);
    const unsigned table_words = is_uniform ? body_words : entry_table_words(type);
    if (body_words < table_words) return;
    const unsigned lane = Warp::lane();
    const std::uint32_t word = lane / 2 < table_words ? load_u32(body + std::size_t{4} * (lane / 2)) : 0;
    if (warp_number() == 0 && lane % 2 == 0) check_share = check_term(word, lane / 2);
    if (is_uniform) {
      entry = TileEntry::of(TileKind::constant, body_words);
      records = body;
      return;
    }
    entry = {word >> lane % 2 * 16 & 0xFFFF};
    if (Warp::vote(!is_legal_entry(entry, lane < tile_count, type)) != 0) return;
    if (table_words + Warp::sum({entry.word_count()}) == body_words)
      records = body + std::size_t{4} * table_words;
  }

  BITFOLD_DEVICE const std::byte* record(unsigned tile) const {
    return records +
           std::size_t{4} * Warp::sum({Warp::lane() < tile && !is_uniform ? entry.word_count() : 0});
  }
};

template <class Word, class Pipeline>
__global__ void __launch_bounds__(kPageWarps<Word>* kLanes, 4)
    decode_pages(const __grid_constant__ DecodeArguments arguments) {
  if (blockIdx.x < arguments.header_blocks)
    return check_segment(arguments, blockIdx.x * blockDim.x + threadIdx.x);
  const DevicePass& pass = arguments.pass;
  const std::uint32_t page_in_pass = blockIdx.x - arguments.header_blocks;
  const SegmentJob& segment = pass.segments[owner_of(pass.page_owners, page_in_pass)];
  const std::uint32_t number = page_in_pass - segment.first_page;
  const DecompressItem& item = arguments.items[segment.array];
  WarpTile<Word> tile;
  tile.type = Pipeline::type(segment.type);
  if (!is_aligned(item.array, tile.type)) return;

  const Stretch frame = frame_of(item);
  const Stretch page = find_page(find_segment(frame, segment), segment, number);
  const std::uint32_t first_tile = number * page_tiles(tile.type);
  const unsigned tile_count = segment.tiling.tile_count - first_tile;
  const PageTable table(page, tile.type, tile_count);
  if (table.records == nullptr) {
    if (threadIdx.x == 0) report(arguments.outcomes[segment.array], Status::damaged);
    return;
  }
  tile.precision.step = step_of(frame, segment, pass.arrays);

  auto& shared = shared_memory<DecodeShared<Word>>();
  std::uint32_t* record = shared.records[warp_number()];
  std::uint64_t check = table.check_share;
  bool is_legal = true;
  const unsigned per_warp = tiles_per_warp<Word>(tile.type);
  BITFOLD_NO_UNROLL
  for (unsigned k = 0; k < per_warp; ++k) {
    const unsigned i = warp_number() * per_warp + k;
    if (i >= tile_count) break;
    const TileEntry entry{Warp::from_lane(table.entry.bits, i)};
    copy_in(record, table.record(i), entry.word_count());
    if (!table.is_uniform) check += check_share(record, entry.word_count(), record_position(i));
    const std::uint32_t first_byte = aim(tile, segment.tiling, first_tile + i);
    is_legal &= decode_tile<Pipeline>(tile, segment.program, entry, record);
    tile.store(static_cast<std::byte*>(item.array) + segment.first_byte + first_byte, segment.tiling.strides);
  }
  check = Warp::wide_sum(check);
  Warp::once([&] {
    shared.checks[warp_number()] = check;
    if (!is_legal) report(arguments.outcomes[segment.array], Status::damaged);
  });
  sync_block();
  if (threadIdx.x != 0) return;
  check = segment.page_seed(number);
  for (const std::uint64_t share : shared.checks) check += share;
  if (check != load_u64(page.data)) report(arguments.outcomes[segment.array], Status::damaged);
}

}  // namespace

Kernel<DecodeArguments> decode_kernel(const Pass& pass) {
  return with_best_pipeline(pass, []<class Word, class Pipeline>(Word, Pipeline) {
    return Kernel<DecodeArguments>{decode_pages<Word, Pipeline>, kPageWarps<Word> * kLanes,
                                   sizeof(DecodeShared<Word>)};
  });
}

}  // namespace bitfold::cuda

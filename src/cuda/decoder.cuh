// The decoder: one launch from frames to arrays.
//
// A block takes one page or two. Two warps open each; then all warps decode a tile each, page after page, and
// at the end the checks are added up. No block waits for the headers to be checked: each stays inside the
// frame by its own comparisons.
//
// A small dictionary is one page, which the block decodes first, into shared memory. A large one is read
// entry by entry where it lies. Blocks of their own check either meanwhile.
#pragma once

#include "cuda/strided_store.cuh"

namespace bitfold::cuda {

template <class Word, class Pipeline>
struct DecodeShared {
  using Tile =
      WarpTile<Word, Pipeline::kTakesDictionaries && Pipeline::kType ? 0 : 20, Bundled<Word, Pipeline>>;

  alignas(16) std::uint32_t records[kPageWarps<Word>][Tile::kBufferWords + kSkewWords];
  /// Where there are tables, the first is a table's.
  OpenPage<Word, Pipeline> pages[kMostBlockPages + (Pipeline::kTakesDictionaries ? 1 : 0)];

  /// Those of a small dictionary follow.
  BITFOLD_DEVICE Word* entries() { return reinterpret_cast<Word*>(this + 1); }
};

BITFOLD_DEVICE void check_segment(const DecodeArguments& arguments, std::uint32_t number) {
  const DevicePass& pass = arguments.pass;
  if (number >= pass.page_owners.count) return;
  const SegmentJob& segment = pass.segments[number];
  const DecompressItem& item = arguments.items[segment.array];
  const Status status = check_item(item, segment, pass.header_words + pass.arrays[segment.array].first_word);
  if (status != Status::ok) report(arguments.outcomes[segment.array], status);
}

template <class Word, class Pipeline>
BITFOLD_DEVICE void fetch_record(const OpenPage<Word, Pipeline>& page, unsigned tile, std::uint32_t* buffer) {
  if (tile < page.tile_count) page.fetch_of(tile).start(buffer, page.is_near_end);
}

/// That takes every stage, and a stack.
template <class Pipeline>
inline constexpr bool kReadsLargeTables = !Pipeline::kType.has_value();

/// A function of its own, since it is long, and needs few registers only while the tile is out of them.
template <class Word>
__device__ __noinline__ void read_entries(Word* codes, const PageExtras& extras) {
  const StoredTable stored = extras.stored;
  BITFOLD_NO_UNROLL
  for (unsigned place = Warp::lane(); place < kTileValues; place += kLanes)
    codes[place] =
        read_entry<Word>(stored, *in_global(extras.large_table), static_cast<std::uint32_t>(codes[place]));
}

template <class Pipeline, class Tile, class Word>
BITFOLD_DEVICE void look_up(Tile& tile, const PageExtras& extras, const Word* entries) {
  if (!kReadsLargeTables<Pipeline> || BITFOLD_MOSTLY(extras.large_table == nullptr))
    return tile.map([entries](Word code) { return entries[code]; });
  auto* words = reinterpret_cast<Word*>(tile.record.buffer() + tile.scratch_shift);
  tile.arrange_by_rows();
  Warp::sync();
  tile.each_place(kTileValues, [words](Word word, unsigned place) { words[place] = word; });
  read_entries(words, extras);
  tile.each_place(kTileValues, [words](Word& word, unsigned place) { word = words[place]; });
}

/// Decodes tile `i`, whose record is on its way into the buffer, and frees the buffer.
template <class Pipeline, class Tile, class Word>
BITFOLD_DEVICE void decode_fetched(Tile& tile, OpenPage<Word, Pipeline>& page, unsigned i,
                                   std::uint32_t* buffer, const Word* entries) {
  const unsigned warp = i % kPageWarps<Word>;
  const TileEntry entry = page.tiles[i].entry;
  const TileSite site = page.tiles[i].site;
  const PageExtras& extras = page.extras;
  tile.type = Pipeline::type(page.coding.type);
  tile.precision = &page.precision;
  site.aim<Pipeline>(tile, page.coding);
  if constexpr (Pipeline::kTakesDictionaries) tile.entry_count = extras.stored.entry_count;
  std::uint32_t* record = page.fetch_of(i).finish(buffer, tile);
  const std::uint64_t check = Warp::wide_sum(
      check_share(record, page.has_checked_records ? entry.word_count() : 0, record_position(i)));
  Warp::once([&] { page.checks[warp] += check; });
  auto nulls = Nulls<Tile>::none();
  const Faults faults = decode_values<Pipeline>(tile, page.coding.program, entry, record, nulls,
                                                [&] { look_up<Pipeline>(tile, extras, entries); });
  if constexpr (Pipeline::kTakesNullsAndSlices) {
    const std::uint32_t first_value = page.tiles[i].site.first_byte >> element_bytes_log2(tile.type);
    clip(tile, first_value, extras.wanted_begin, extras.wanted_end);
    if (extras.validity != nullptr)
      Nulls<Tile>::write(tile, nulls, extras.validity, extras.first_bit + first_value);
  }
  if (BITFOLD_RARELY(faults != 0)) Warp::once([&] { page.faults[warp] |= faults; });
  tile.prepare_store(page.values + site.first_byte, page.strides);
  Warp::sync();
}

/// What a block is to do.
struct Share {
  unsigned page_count;
  bool starts_with_table = false;
  bool only_checks = false;
};

template <class Word, class Pipeline>
BITFOLD_DEVICE void decode_share(DecodeShared<Word, Pipeline>& shared, Share share, unsigned warp) {
  // Memory takes a page's rows best when they come together. Narrow types and dictionaries have no time
  // to spare for that, and a line is one stretch anyway.
  constexpr bool kStoresInStep = element_bytes_log2(Pipeline::kType.value_or(Type::u8)) > 1 &&
                                 !Pipeline::kTakesDictionaries && Pipeline::kTakesBoxes;
  std::uint32_t* buffer = shared.records[warp];
  fetch_record(shared.pages[0], warp, buffer);
  for (unsigned number = 0, first = 0; number < share.page_count;) {
    OpenPage<Word, Pipeline>& page = shared.pages[number];
    const bool is_table = share.starts_with_table && number == 0;
    const unsigned i = first + warp;
    const bool has_tile = i < page.tile_count;
    typename DecodeShared<Word, Pipeline>::Tile tile;
    if (has_tile) decode_fetched<Pipeline>(tile, page, i, buffer, shared.entries());
    const bool is_stored = kStoresStrided<Pipeline> && is_strided(page.coding);
    if (BITFOLD_RARELY(is_stored)) store_strided(tile, page, first, warp, shared.records);
    first += kPageWarps<Word>;
    if (first >= page.tile_count) {
      first = 0;
      ++number;
    }
    // The next record had better not queue behind this tile's stores.
    if (number < share.page_count) fetch_record(shared.pages[number], first + warp, buffer);
    if constexpr (kStoresInStep) sync_block();
    if (BITFOLD_RARELY(is_table)) {
      if (has_tile && !share.only_checks) {
        Word* entries = shared.entries() + i * kTileValues;
        tile.each_place(kTileValues, [entries](Word word, unsigned place) { entries[place] = word; });
      }
      sync_block();
    } else if (has_tile && !is_stored) {
      tile.store(page.values + page.tiles[i].site.first_byte, page.strides);
    }
  }
}

template <class Word, class Pipeline>
BITFOLD_DEVICE void open(const DecodeArguments& arguments, OpenPage<Word, Pipeline>& page, bool reads_table,
                         std::uint32_t block, Share share, unsigned slot) {
  if (reads_table) page.clear();
  const bool is_table = share.starts_with_table && slot == 0;
  const DevicePass& pass = share.only_checks ? arguments.tables : arguments.pass;
  const unsigned turn = share.starts_with_table ? greater(slot, 1U) - 1 : slot;
  const std::uint32_t page_in_pass =
      share.only_checks ? block
                        : (block / kBlocksAbreast * arguments.pages_per_block + turn) * kBlocksAbreast +
                              block % kBlocksAbreast;
  if (page_in_pass >= pass.page_count) return;
  const SegmentJob& job = pass.segments[owner_of(pass.page_owners, page_in_pass)];
  std::uint32_t number =
      page_in_pass - job.first_page + (Pipeline::kTakesNullsAndSlices ? job.first_wanted_page() : 0);
  if (is_table && !share.only_checks) {
    if (!job.has_table() || !is_small_table(arguments.tables.segments[job.table])) return;
    number = 0;
  }
  const PageOpener<Word, Pipeline> opener(
      arguments, share.only_checks ? arguments.pass.segments[job.owner] : job, number, is_table);
  if (reads_table) {
    opener.read_table(page, !is_table || share.only_checks);
  } else {
    opener.find_sites(page);
  }
}

/// To a multiprocessor. With four, entropy coders and the interpreter of 32-bit words would spill.
template <class Word, class Pipeline>
inline constexpr unsigned kDecodeBlocks = (Pipeline::kType ? !Pipeline::kIsHeavy : sizeof(Word) == 8) ? 4 : 3;

template <class Word, class Pipeline>
__global__ void __launch_bounds__(kPageWarps<Word>* kLanes, kDecodeBlocks<Word, Pipeline>)
    decode_pages(const __grid_constant__ DecodeArguments arguments) {
  if (blockIdx.x < arguments.header_blocks)
    return check_segment(arguments, blockIdx.x * blockDim.x + threadIdx.x);
  auto& shared = shared_memory<DecodeShared<Word, Pipeline>>();
  std::uint32_t block = blockIdx.x - arguments.header_blocks;
  Share share{arguments.pages_per_block};
  if (const std::uint32_t table_pages = arguments.tables.page_count;
      Pipeline::kTakesDictionaries && table_pages > 0) {
    share = block < table_pages ? Share{1, true, true} : Share{1 + arguments.pages_per_block, true};
    if (!share.only_checks) block -= table_pages;
  }
  const unsigned warp = Warp::number();
  BITFOLD_NO_UNROLL
  for (unsigned task = warp; task < 2 * share.page_count; task += kPageWarps<Word>) {
    open<Word, Pipeline>(arguments, shared.pages[task / 2], task % 2 == 0, block, share, task / 2);
    if (!Pipeline::kTakesDictionaries) break;
  }
  sync_block();
  decode_share(shared, share, warp);
  sync_block();
  if (threadIdx.x < share.page_count) shared.pages[threadIdx.x].close();
}

}  // namespace bitfold::cuda

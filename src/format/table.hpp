// A segment's dictionary as a frame holds it, between the segment's index and its first page:
//
//   number of entries | index | pages
//
// After the number, it is laid out like a segment of one line with no header.
#pragma once

#include "bitfold/engine/point_tile.hpp"
#include "format/jobs.hpp"

namespace bitfold {

struct StoredTable {
  Stretch body;  ///< Empty if the table is not legal.
  /// 0 if the segment had too many distinct values, and so has no codes.
  std::uint32_t entry_count = 0;
};

/// In its segment.
BITFOLD_FN std::size_t table_body_offset(const SegmentJob& job) {
  return std::size_t{4} * (job.prefix_words() + 1);
}

BITFOLD_FN StoredTable find_table(Stretch segment, const SegmentJob& job, const SegmentJob& table) {
  if (segment.size == 0) return {};
  const std::uint64_t begin = table_body_offset(job);
  const std::uint64_t end = 4 * job.page_start(segment.data, 0);
  if (end >= segment.size || end < begin + std::uint64_t{4} * table.prefix_words()) return {};
  const std::uint32_t entry_count = load_u32(segment.data + begin - 4);
  if (entry_count > table.tiling.extent.x) return {};
  return {{segment.data + begin, end - begin}, entry_count};
}

/// Writes what goes before the body of a table.
BITFOLD_FN void begin_table(std::byte* segment, const SegmentJob& job, std::uint32_t entry_count,
                            std::uint64_t body_bytes) {
  store_u32(segment + job.index_entry(0) - 4, static_cast<std::uint32_t>(1 + body_bytes / 4));
  store_u32(segment + table_body_offset(job) - 4, entry_count);
}

/// One entry, with no check: it is safe on any table, and right on one whose pages pass theirs.
template <class Word>
BITFOLD_FN Word read_entry(const StoredTable& stored, const SegmentJob& table, std::uint32_t code) {
  const std::uint32_t number = code / kTileValues;
  const unsigned tiles_log2 = lowest_one(page_tiles(table.type));
  const FrameWords<true> words{stored.body.data, 0, static_cast<std::uint32_t>(stored.body.size / 4) - 1};
  const std::uint32_t page = number >> tiles_log2;
  const std::uint32_t begin = page == 0 ? 0 : words[page - 1];
  const std::uint32_t body_words = words[page] - begin - kCheckWords;
  FrameWords<true> record = words + (table.page_count + begin + kCheckWords);
  TileEntry entry = TileEntry::of(TileKind::constant, body_words);
  if (!is_uniform_page(body_words, table.type)) {
    unsigned before = entry_table_words(table.type);
    const unsigned tile = number & low_ones(tiles_log2);
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < tile / 2; ++i)
      before += TileEntry{record[i]}.word_count() + TileEntry{record[i] >> 16}.word_count();
    const std::uint32_t pair = record[tile / 2];
    entry.bits = pair >> tile % 2 * 16 & 0xFFFF;
    record = record + (before + tile % 2 * TileEntry{pair}.word_count());
  }
  PointTile<Word, FrameWords<true>> tile(code % kTileValues);
  const Precision lossless;
  tile.type = table.type;
  tile.precision = &lossless;
  tile.extent = {lesser(stored.entry_count - number * kTileValues, unsigned{kTileValues}), 1, 1};
  decode_tile<BuiltinStages>(tile, table.program, entry, record);
  return tile.word();
}

}  // namespace bitfold

// A page is the run of tiles that shares one offset and one check: a block's work on a GPU.
//
//   check | the entries of its tiles, 16 bits each | their records
//
// If all its tiles are the same constant, the check is followed by that one record alone.
#pragma once

#include "bitfold/engine/masks.hpp"
#include "bitfold/engine/tile_codec.hpp"
#include "format/bytes.hpp"

namespace bitfold {

inline constexpr unsigned kPageBytesLog2 = 15;  ///< Of values, before coding.
inline constexpr unsigned kMaxPageTiles = 32;
inline constexpr unsigned kMaxPageWords =
    kCheckWords + kMaxPageTiles / 2 + (1U << kPageBytesLog2) / 4 + kMaxPageTiles * kMostMaskWords;

BITFOLD_FN constexpr unsigned page_tiles(Type type) {
  return 1U << (kPageBytesLog2 - kTileValuesLog2 - element_bytes_log2(type));
}

BITFOLD_FN constexpr unsigned entry_table_words(Type type) { return page_tiles(type) / 2; }

/// A segment with no tiles still has a page, so that every part of a frame has a page to go with.
inline std::uint64_t page_count(std::uint64_t tile_count, Type type) {
  return greater<std::uint64_t>(divide_up(tile_count, page_tiles(type)), 1);
}

/// Whether a page with this many words after its check is one constant.
BITFOLD_FN bool is_uniform_page(unsigned body_words, Type type) {
  return body_words <= (has_wide_words(type) ? 2 : 1);
}

/// Where a record's words count from in the page's check. It does not depend on the sizes of the other
/// records, so a warp can sum its own. The table, or a uniform page's record, counts from 0.
BITFOLD_FN std::uint32_t record_position(unsigned tile_in_page) { return (tile_in_page + 1) * 4096; }

/// Whether a reader can follow this entry safely. Places past the page's last tile hold 0.
BITFOLD_FN bool is_legal_entry(TileEntry entry, bool has_tile, Type type, bool is_nullable) {
  if (!has_tile) return entry.bits == 0;
  const unsigned raw_words = (kTileValues / 4) << element_bytes_log2(type);
  return entry.has_nulls() ? is_nullable && entry.word_count() <= raw_words + kMostMaskWords
                           : entry.word_count() <= raw_words;
}

}  // namespace bitfold

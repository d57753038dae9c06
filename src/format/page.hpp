// A page is the run of tiles that shares one offset and one check: a block's work on a GPU.
//
//   check | the entries of its tiles, 16 bits each | their records
//
// If all its tiles are the same constant, the check is followed by that one record alone.
#pragma once

#include "bitfold/engine/masks.hpp"
#include "bitfold/engine/tile_codec.hpp"
#include "format/checks.hpp"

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

/// The records of a page, with a lane for each tile. Nothing else holds unless it is legal, in which case
/// they all lie inside the page. A size of 0 is not.
template <class Warp>
struct PageTable {
  using Words = typename Warp::Words;

  bool is_legal = false;
  bool is_uniform = false;  ///< Its one record then counts as the table.
  Words entries;
  Words first_words;
  std::uint64_t due_check = 0;  ///< What the seed and the records must add up to.

  BITFOLD_FN PageTable(const std::byte* page, unsigned word_count, Type type, unsigned tile_count,
                       bool is_nullable) {
    const unsigned body_words = word_count - kCheckWords;
    is_uniform = is_uniform_page(body_words, type);
    const unsigned table_words = is_uniform ? body_words : entry_table_words(type);
    if (word_count == 0 || body_words < table_words) return;
    const auto table = [page](unsigned i) { return load_u32(page + std::size_t{4} * (kCheckWords + i)); };
    const std::uint64_t check = load_u64(page);
    entries = Warp::lanes([&](unsigned lane) {
      return !is_uniform && lane / 2 < table_words ? table(lane / 2) >> lane % 2 * 16 & 0xFFFF : 0;
    });
    const Words sizes = Warp::lanes([&](unsigned lane) { return TileEntry{entries[lane]}.word_count(); });
    is_legal = Warp::ballot([&](unsigned lane) {
                 return !is_legal_entry({entries[lane]}, lane < tile_count, type, is_nullable);
               }) == 0 &&
               table_words + Warp::sum(sizes) == body_words;
    const Words before = Warp::exclusive_sum(sizes);
    first_words = Warp::lanes(
        [&](unsigned lane) { return kCheckWords + (is_uniform ? 0 : table_words + before[lane]); });
    if (is_uniform)
      entries = Warp::lanes([&](unsigned) { return TileEntry::of(TileKind::constant, body_words).bits; });
    due_check = check - Warp::share_sum(table_words, [&](unsigned i) { return check_term(table(i), i); });
  }
};

}  // namespace bitfold

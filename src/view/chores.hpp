// The work around a visit to tiles. A *chore* is a struct that is called with each number below a count, by
// one thread each and in any order. One that has `run<Warp>` takes a warp for each.
#pragma once

#include "bitfold/engine/point_reader.hpp"
#include "format/table.hpp"
#include "view/gather_tasks.hpp"

namespace bitfold::view {

/// A segment that is to be indexed. Its job's `first_page` counts through them all.
struct StoredSegment {
  SegmentJob job;
  Stretch bytes;
  std::uint32_t first_tile;
};

/// Checks a page of a list, or of all if there is none, and indexes its tiles.
struct IndexPages {
  const StoredSegment* segments;
  std::uint32_t segment_count;
  const std::uint32_t* pages;
  Stretch frame;
  IndexedTile* tiles;
  std::uint32_t* is_broken;

  template <class Warp>
  BITFOLD_FN void run(std::uint64_t item) const {
    const std::uint32_t number = pages != nullptr ? pages[item] : static_cast<std::uint32_t>(item);
    const std::uint32_t owner =
        first_where(1U, segment_count, [&](unsigned i) { return segments[i].job.first_page > number; }) - 1;
    const SegmentJob& job = segments[owner].job;
    const std::uint32_t page = number - job.first_page;
    const Stretch bytes = find_page(segments[owner].bytes, job, page);
    const unsigned tile_count = job.tiles_in(page);
    const PageTable<Warp> table(bytes.data, static_cast<unsigned>(bytes.size / 4), job.type, tile_count,
                                job.is_nullable);
    std::uint64_t check = job.page_seed(page);
    for (unsigned i = 0; table.is_legal && !table.is_uniform && i < tile_count; ++i) {
      const std::byte* record = bytes.data + std::size_t{4} * Warp::pick(table.first_words, i);
      check += Warp::share_sum(TileEntry{Warp::pick(table.entries, i)}.word_count(), [&](unsigned word) {
        return check_term(load_u32(record + std::size_t{4} * word), record_position(i) + word);
      });
    }
    if (!table.is_legal || check != table.due_check)
      return Warp::once([&] { raise_atomically(*is_broken, 1U); });
    Warp::each_of(low_ones(tile_count), [&](unsigned i) {
      const std::uint32_t tile = job.first_tile(page) + i;
      tiles[segments[owner].first_tile + tile] =
          IndexedTile::of(bytes.data - frame.data + std::size_t{4} * table.first_words[i], frame.size,
                          {table.entries[i]}, owner, job.shape, job.tiling.box(tile));
    });
  }
};

struct FindTables {
  const StoredSegment* segments;
  const SegmentJob* tables;
  StoredTable* found;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    found[i] = find_table(segments[tables[i].owner].bytes, segments[tables[i].owner].job, tables[i]);
  }
};

template <class F>
BITFOLD_FN void with_word(Type type, F f) {
  has_wide_words(type) ? f(std::uint64_t{}) : f(std::uint32_t{});
}

BITFOLD_FN std::uint64_t key_of_entry(const IndexedSegment& segment, Type type, std::uint32_t code) {
  std::uint64_t word = 0;
  with_word(type, [&](auto tile_word) {
    with_unsigned_storage<decltype(tile_word)>(
        type, [&](auto element) { word = static_cast<const decltype(element)*>(segment.entries)[code]; });
  });
  return Order<std::uint64_t>(type).key(word);
}

/// The encoder sorts dictionaries, but the format does not promise it. An item is a segment.
struct CheckOrder {
  TileIndex index;
  std::uint32_t* is_sorted;

  template <class Warp>
  BITFOLD_FN void run(std::uint64_t item) const {
    const IndexedSegment& segment = index.segments[item];
    const std::uint64_t falls =
        Warp::share_sum(greater(segment.entry_count, 1U) - 1, [&](std::uint32_t code) {
          return key_of_entry(segment, index.type, code) > key_of_entry(segment, index.type, code + 1) ? 1U
                                                                                                       : 0U;
        });
    Warp::once([&] { is_sorted[item] = segment.entry_count > 0 && falls == 0; });
  }
};

struct FindCodeRanges {
  TileIndex index;
  const std::uint32_t* is_sorted;
  KeyRange keys;
  CodeRange* codes;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    const IndexedSegment& segment = index.segments[i];
    const auto key = [&](std::uint32_t code) { return key_of_entry(segment, index.type, code); };
    const std::uint32_t first =
        first_where(0U, segment.entry_count, [&](unsigned code) { return key(code) >= keys.least; });
    const std::uint32_t end =
        first_where(first, segment.entry_count, [&](unsigned code) { return key(code) > keys.greatest; });
    codes[i] = {KeyRange::from(first, end, keys.is_negated), is_sorted[i] != 0};
  }
};

/// Five levels of a pairwise sum.
struct AddPairwise {
  static constexpr unsigned kTerms = 32;

  const double* terms;
  std::uint64_t term_count;
  double* sums;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    double own[kTerms];
    BITFOLD_UNROLL
    for (unsigned k = 0; k < kTerms; ++k) own[k] = i * kTerms + k < term_count ? terms[i * kTerms + k] : 0;
    BITFOLD_UNROLL
    for (unsigned distance = 1; distance < kTerms; distance *= 2) {
      BITFOLD_UNROLL
      for (unsigned k = 0; k < kTerms; k += 2 * distance) own[k] += own[k + distance];
    }
    sums[i] = own[0];
  }
};

/// A word of a bitmap: from another at any bit, or all ones if there is none. Bits from `bit_count` are 0.
struct CopyBits {
  Validity from;
  std::uint64_t bit_count;
  std::uint32_t* words;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    const auto count = static_cast<unsigned>(lesser<std::uint64_t>(greater(bit_count, 32 * i) - 32 * i, 32));
    words[i] = from.bits != nullptr ? load_bits(from, 32 * i, count) : low_ones(count);
  }
};

/// For each stretch of `RankedBits`.
struct CountBits {
  const std::uint32_t* words;
  std::uint64_t word_count;
  std::uint64_t* counts;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    unsigned count = 0;
    for (std::uint64_t word = i * RankedBits::kStretchWords;
         word < lesser((i + 1) * RankedBits::kStretchWords, word_count); ++word)
      count += count_ones(words[word]);
    counts[i] = count;
  }
};

/// The places of the set bits of a stretch.
struct ListBits {
  RankedBits bits;
  std::uint64_t* indices;

  template <class Warp>
  BITFOLD_FN void run(std::uint64_t item) const {
    std::uint64_t rank = bits.ranks[item];
    for (std::uint64_t word = item * RankedBits::kStretchWords; rank < bits.ranks[item + 1]; ++word) {
      const std::uint32_t lanes = bits.words[word];
      Warp::each_of(lanes, [&](unsigned lane) {
        indices[rank + count_ones(lanes & low_ones(lane))] = 32 * word + lane;
      });
      rank += count_ones(lanes);
    }
  }
};

/// A user's indices.
struct Indices {
  const std::uint64_t* given;
  std::uint64_t count;
  std::uint64_t* last_outside;  ///< `count` minus the position of the first that is outside the array, or 0.

  [[nodiscard]] BITFOLD_FN TilePlace locate(const TileIndex& index, std::uint64_t position) const {
    const bool is_inside = given[position] < index.value_count;
    if (BITFOLD_RARELY(!is_inside)) raise_atomically(*last_outside, count - position);
    return index.locate(is_inside ? given[position] : 0);
  }
};

/// For a view all of whose segments `reads_points`.
template <class Word>
struct TakePoints {
  TileIndex index;
  Indices indices;
  Target target;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    const auto [tile, place] = indices.locate(index, i);
    const Point<Word> point = read_point<Word, PointStages>(index, index.spot<PointStages>(tile), place);
    target.put(index.type, i, point.word, point.is_null);
  }
};

/// Finds what a batch of indices wants. With `slots`, each takes the next of its tile's: run once with no
/// `wanted`, that counts them, and once more after the counts have been summed, it groups them by tile.
struct Locate {
  TileIndex index;
  Indices indices;
  std::uint64_t first_position;
  std::uint64_t* slots;
  Wanted* wanted;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    const auto [tile, place] = indices.locate(index, first_position + i);
    const std::uint64_t slot = slots != nullptr ? add_atomically(slots[tile], 1) : i;
    if (wanted != nullptr) wanted[slot] = {tile, static_cast<std::uint32_t>(i) * kTileValues + place};
  }
};

}  // namespace bitfold::view

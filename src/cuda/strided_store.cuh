// Stores the tiles of a transposed layout, whose lanes lie far apart in memory.
//
// The second cache takes about as many sectors a second however little of each is written. So the warps whose
// tiles interleave pass their words through shared memory, and write them in the order of memory.
#pragma once

#include "cuda/open_page.cuh"

namespace bitfold::cuda {

/// It knows nothing of tables and slices, and the other classes that lack it get no transposed tiles.
template <class Pipeline>
inline constexpr bool kStoresStrided = Pipeline::kTakesBoxes && !kHasExtras<Pipeline>;

/// Whether it takes the page's tiles.
BITFOLD_DEVICE bool is_strided(const Coding& coding) {
  return coding.strides.x != 1 && coding.shape.z_log2() == 0;
}

/// Where a row waits. Gaps put the lines of a tile in different banks.
BITFOLD_DEVICE unsigned staged_row(unsigned row, TileShape shape) {
  return row * kLanes + (row & (0U - shape.sides().x / kLanes));
}

/// Warps [begin, end), whose tiles follow each other along y.
struct WarpSpan {
  unsigned begin;
  unsigned end;
};

/// `tiles` has `count`, one for each warp.
template <class Listed>
BITFOLD_DEVICE WarpSpan span_around(unsigned warp, const Listed* tiles, unsigned count, unsigned side,
                                    unsigned side_bytes) {
  const unsigned lane = Warp::lane();
  bool follows = false;
  if (lane > 0 && lane < count) {
    const TileSite before = tiles[lane - 1].site;
    const TileSite own = tiles[lane].site;
    // The next plane also follows in memory, where the tile before is one word long.
    follows = own.first_byte == before.first_byte + side_bytes && before.sides().y == side &&
              own.sides().x == before.sides().x;
  }
  const std::uint32_t starts = Warp::vote(!follows);
  return {bit_length(starts & low_ones(warp + 1)) - 1, lowest_one(starts & ~low_ones(warp + 1))};
}

/// By all warps of the block, of which warp i holds tile `first + i` by rows, if the page has that.
template <class Word, class Pipeline, class Tile, class Buffers>
BITFOLD_DEVICE void store_strided(Tile& tile, const OpenPage<Word, Pipeline>& page, unsigned first,
                                  unsigned warp, Buffers& buffers) {
  static_assert(sizeof(buffers[0]) >= sizeof(Word) * (kTileValues + kRows));
  const TileShape shape = page.coding.shape;
  const bool has_tile = first + warp < page.tile_count;
  if (has_tile) {
    Word* staged = reinterpret_cast<Word*>(buffers[warp]) + Warp::lane();
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) staged[staged_row(row, shape)] = tile.at(row, Warp::lane());
  }
  sync_block();
  if (has_tile) {
    with_unsigned_storage<Word>(Pipeline::type(page.coding.type), [&]<class Element>(Element) {
      const unsigned side = shape.sides().y;
      const auto* tiles = page.tiles + first;
      const auto [begin, end] = span_around(warp, tiles, lesser(page.tile_count - first, kPageWarps<Word>),
                                            side, side * unsigned{sizeof(Element)});
      const Xyz last = tiles[end - 1].site.sides();
      // Each thread keeps to one line, and the threads left over have none.
      const unsigned line_count = (end - 1 - begin) * side + last.y;
      const unsigned thread = (warp - begin) * kLanes + Warp::lane();
      const unsigned step = (end - begin) * kLanes / line_count;
      const unsigned start = thread / line_count;
      const unsigned line = thread - start * line_count;
      const Word* staged = reinterpret_cast<const Word*>(buffers[begin + (line >> shape.y_log2)]) +
                           staged_row((line & (side - 1)) * shape.sides().x / kLanes, shape);
      const unsigned stride = page.coding.strides.x;
      GlobalCursor<Element> out{reinterpret_cast<Element*>(page.values + tiles[begin].site.first_byte) +
                                (line + start * stride)};
      const auto store = [&](unsigned x) {
        out.write(static_cast<Element>(staged[x]));
        out.advance(static_cast<int>(step * stride));
      };
      constexpr unsigned kBatch = 8;
      unsigned x = start < step ? start : last.x;
      BITFOLD_NO_UNROLL
      for (; x + (kBatch - 1) * step < last.x; x += kBatch * step) {
        BITFOLD_UNROLL
        for (unsigned i = 0; i < kBatch; ++i) store(x + i * step);
      }
      BITFOLD_NO_UNROLL
      for (; x < last.x; x += step) store(x);
    });
  }
  sync_block();
}

}  // namespace bitfold::cuda

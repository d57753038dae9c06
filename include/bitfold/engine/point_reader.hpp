// One value of an indexed frame, by one thread.
#pragma once

#include "bitfold/engine/point_tile.hpp"
#include "bitfold/engine/thread_tile.hpp"
#include "bitfold/engine/tile_index.hpp"

namespace bitfold {

template <class Word>
struct Point {
  Word word;
  bool is_null;
};

namespace detail {

/// `take_word()` gives the place's word. The frame has been checked, so no fault is looked for.
template <class Stages, class Tile, class Words, class TakeWord>
BITFOLD_FN Point<typename Tile::Word> decode_point(Tile& tile, const TileIndex& index, const TileSpot& spot,
                                                   unsigned place, Words record, TakeWord take_word) {
  const Precision precision{.step = index.step};
  aim_at<Stages>(tile, index.type, precision, spot);
  TileEntry entry = spot.entry;
  if (BITFOLD_RARELY(entry.has_nulls()) &&
      (Nulls<Tile>::remove(tile, entry, record)[place % kLanes] >> place / kLanes & 1) != 0)
    return {0, true};
  decode_tile<Stages>(tile, spot.segment->program, entry, record);
  if (tile.entry_count > 0) {
    tile.set(take_word());
    look_up_entries(tile, spot.segment->entries);
  }
  return {take_word(), false};
}

}  // namespace detail

/// From the few words that it depends on. Its segment must be one that `reads_points`.
template <class Word, class Stages>
BITFOLD_FN Point<Word> read_point(const TileIndex& index, const TileSpot& spot, unsigned place) {
  PointTile<Word, FrameWords<false>> tile(place);
  // It counts from the word before, which is all that an empty record then reads.
  const FrameWords<false> record{spot.record - 4, 1, spot.entry.word_count()};
  return detail::decode_point<Stages>(tile, index, spot, place, record, [&] { return tile.word(); });
}

/// From all of its tile.
template <class Word, class Stages>
BITFOLD_FN Point<Word> read_point_in_tile(const TileIndex& index, const TileSpot& spot, unsigned place) {
  std::uint32_t record[kTileValues * sizeof(Word) / 4 + kRecordSlackWords];
  for (unsigned i = 0; i < spot.entry.word_count(); ++i)
    record[i] = load_u32(spot.record + std::size_t{4} * i);
  ThreadTile<Word> tile;
  return detail::decode_point<Stages>(tile, index, spot, place, &record[0],
                                      [&] { return tile.at(place / kLanes, place % kLanes); });
}

}  // namespace bitfold

// Where each tile of a frame lies, so that any one can be decoded with no search and no check. A `View` makes
// this index once, in the memory of its back end.
#pragma once

#include "bitfold/engine/decode_values.hpp"
#include "bitfold/engine/tiling.hpp"
#include "bitfold/stages/frame_of_reference.hpp"

namespace bitfold {

struct IndexedSegment {
  Tiling tiling;
  Program program;
  Program run_program;  ///< If the program starts with `runs`, all of it but that; otherwise empty.
  std::uint64_t first_value = 0;
  std::uint32_t first_tile = 0;
  std::uint32_t entry_count = 0;  ///< Of its dictionary, which `entries` has as an array of the frame's type.
  const void* entries = nullptr;
  bool reads_points = false;  ///< Whether `PointStages` runs it.

  [[nodiscard]] BITFOLD_FN bool is_for_and_packer() const {
    return program.size == 2 && program.stages[0].id() == FrameOfReference::kId && entry_count == 0;
  }
};

struct alignas(16) IndexedTile {
  static constexpr unsigned kEntryBits = 16;
  static constexpr std::uint32_t kIsNearEnd = 1U << 31;

  std::uint64_t byte_and_entry;      ///< Of its record, in the frame.
  std::uint32_t first_value;         ///< In its segment, and `kIsNearEnd`.
  std::uint32_t segment_and_corner;  ///< The corner is its last place inside the array.

  BITFOLD_FN static IndexedTile of(std::uint64_t byte, std::uint64_t frame_bytes, TileEntry entry,
                                   std::uint32_t segment, TileShape shape, TileBox box) {
    const bool is_near_end = frame_bytes - byte < 4 * (2 * kTileValues + kRecordSlackWords);
    const Xyz last{box.extent.x - 1, box.extent.y - 1, box.extent.z - 1};
    return {byte << kEntryBits | entry.bits, box.first_value | (is_near_end ? kIsNearEnd : 0),
            segment << kTileValuesLog2 | shape.index(last)};
  }
};

inline constexpr std::uint32_t kMaxIndexedTiles = 1U << 31;
inline constexpr std::uint32_t kMaxIndexedSegments = 1U << (32 - kTileValuesLog2);

/// One tile, ready to decode.
struct TileSpot {
  const IndexedSegment* segment;
  std::uint32_t segment_number;
  const std::byte* record;
  TileEntry entry;
  TileShape shape;
  Xyz extent;
  std::uint32_t first_value;  ///< In its segment.
  bool is_near_end;           ///< Whether a buffer as `Record` asks for would reach past the frame from here.
};

struct TileIndex {
  const std::byte* frame = nullptr;
  std::uint64_t frame_bytes = 0;
  const IndexedSegment* segments = nullptr;
  const IndexedTile* tiles = nullptr;
  std::uint64_t value_count = 0;
  std::uint64_t step = 0;
  std::uint32_t segment_count = 0;
  std::uint32_t tile_count = 0;
  Type type = Type::u8;

  template <class Pipeline>
  [[nodiscard]] BITFOLD_FN TileSpot spot(std::uint32_t tile) const {
    const IndexedTile listed = tiles[tile];
    const std::uint32_t number = listed.segment_and_corner >> kTileValuesLog2;
    const TileShape shape = Pipeline::shape(segments[number].tiling.shape);
    const Xyz last = shape.place(listed.segment_and_corner % kTileValues);
    return {segments + number,
            number,
            frame + (listed.byte_and_entry >> IndexedTile::kEntryBits),
            {static_cast<std::uint16_t>(listed.byte_and_entry)},
            shape,
            {last.x + 1, last.y + 1, last.z + 1},
            listed.first_value & ~IndexedTile::kIsNearEnd,
            listed.first_value >= IndexedTile::kIsNearEnd};
  }

  /// The same, for a tile that is known to be coded, whole, without nulls and not near the end, from that
  /// part of its listing.
  template <class Pipeline>
  [[nodiscard]] BITFOLD_FN TileSpot whole_spot(std::uint32_t tile, std::uint64_t byte_and_entry) const {
    TileSpot whole = spot<Pipeline>(tile);
    const Xyz last = whole.shape.place(kTileValues - 1);
    whole.record = frame + (byte_and_entry >> IndexedTile::kEntryBits);
    whole.entry =
        TileEntry::of(TileKind::coded, TileEntry{static_cast<std::uint16_t>(byte_and_entry)}.word_count());
    whole.extent = {last.x + 1, last.y + 1, last.z + 1};
    whole.is_near_end = false;
    return whole;
  }

  /// Of a value of the array, counted in C order.
  [[nodiscard]] BITFOLD_FN TilePlace locate(std::uint64_t index) const {
    const IndexedSegment& segment =
        segments[first_where(1U, segment_count, [&](unsigned i) { return segments[i].first_value > index; }) -
                 1];
    const TilePlace found = segment.tiling.locate(static_cast<std::uint32_t>(index - segment.first_value));
    return {segment.first_tile + found.tile, found.place};
  }
};

template <class Pipeline>
bool can_decode(const ArraySpec& spec, const IndexedSegment& segment) {
  return Pipeline::runs(spec.type, segment.tiling.shape, segment.program) &&
         (Pipeline::kTakesDictionaries || segment.entry_count == 0) &&
         (Pipeline::kTakesNullsAndSlices || !spec.nullable);
}

/// What decoding may leave undone, for those who have no need of it.
struct Form {
  bool keeps_codes = false;      ///< Of a dictionary.
  bool keeps_runs = false;       ///< Leaves one word for each run, where the tile has runs and no nulls.
  bool keeps_reference = false;  ///< Of `for`, in a segment that `is_for_and_packer`.
  bool takes_any_order = false;  ///< Of the words that `at` gives.
};

/// What decoding gives besides the words.
template <class Warp>
struct Reading {
  typename Warp::Words nulls;
  typename Warp::Words run_ends;  ///< Only if it `has_runs`.
  bool has_runs;
  std::uint32_t reference;  ///< The low half of what is still to be added to each word.
  Faults faults;
};

template <class Pipeline, class Tile>
BITFOLD_FN void aim_at(Tile& tile, Type type, const Precision& precision, const TileSpot& spot) {
  tile.type = Pipeline::type(type);
  tile.precision = &precision;
  tile.shape = spot.shape;
  tile.extent = spot.extent;
  tile.entry_count = Pipeline::kTakesDictionaries ? spot.segment->entry_count : 0;
}

/// `record` holds that of the spot, in a buffer as `Record` asks for.
template <class Pipeline, class Tile>
BITFOLD_FN auto decode_spot(Tile& tile, Type type, const Precision& precision, const TileSpot& spot,
                            Form form, std::uint32_t* record) {
  const IndexedSegment& segment = *spot.segment;
  aim_at<Pipeline>(tile, type, precision, spot);
  tile.keeps_reference = form.keeps_reference;
  tile.reference = 0;
  Reading<typename Tile::Warp> reading;
  reading.nulls = Nulls<Tile>::none();
  reading.has_runs = Pipeline::kGenerality == Generality::general && form.keeps_runs &&
                     segment.run_program.size > 0 && spot.entry.kind() == TileKind::coded &&
                     !spot.entry.has_nulls();
  reading.faults = decode_values<Pipeline>(tile, reading.has_runs ? segment.run_program : segment.program,
                                           spot.entry, record, reading.nulls, [&] {
                                             if (!form.keeps_codes) look_up_entries(tile, segment.entries);
                                           });
  reading.reference = static_cast<std::uint32_t>(tile.reference);
  if (reading.has_runs) reading.run_ends = tile.runs[0].ends;
  return reading;
}

}  // namespace bitfold

// The tasks that copy some values of a view to an array.
#pragma once

#include "view/sieve.hpp"

namespace bitfold::view {

/// An array of one axis that is being written. Its validity, if it has any, starts as all ones.
struct Target {
  void* values;
  std::uint32_t* validity;

  template <class Word>
  BITFOLD_FN void put(Type type, std::uint64_t position, Word word, bool is_null) const {
    with_unsigned_storage<Word>(type, [&](auto element) {
      static_cast<decltype(element)*>(values)[position] = static_cast<decltype(element)>(word);
    });
    if (BITFOLD_RARELY(is_null)) add_atomically(validity[position / 32], 0U - (1U << position % 32));
  }

  /// By a warp, for up to 32 that are not null.
  template <class Warp, class Word>
  BITFOLD_FN void put_all(Type type, std::uint64_t position, const Word* words, unsigned count) const {
    with_unsigned_storage<Word>(type, [&](auto element) {
      auto* out = static_cast<decltype(element)*>(values) + position;
      Warp::share(count, [=](unsigned i) { out[i] = static_cast<decltype(element)>(words[i]); });
    });
  }
};

/// A bitmap of aligned words, with the number of set bits before each stretch of them.
struct RankedBits {
  static constexpr unsigned kStretchWords = 8;

  const std::uint32_t* words;
  const std::uint64_t* ranks;

  [[nodiscard]] BITFOLD_FN std::uint64_t rank(std::uint64_t bit) const {
    const std::uint64_t word = bit / 32;
    unsigned within = count_ones(words[word] & low_ones(bit % 32));
    for (std::uint64_t i = word - word % kStretchWords; i < word; ++i) within += count_ones(words[i]);
    return ranks[word / kStretchWords] + within;
  }
};

/// The values whose bit is set, in order. An item is a tile.
struct Select {
  RankedBits bits;
  Target target;

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t tile, TallyFor<Reader>& /*tally*/) const {
    using Warp = typename Reader::Warp;
    using Set = Masks<Footprint<Warp>>;
    const TileSpot spot = reader.spot(static_cast<std::uint32_t>(tile));
    const Footprint<Warp> footprint(spot);
    const auto picked = Set::transposed(footprint.read({bits.words}));
    std::uint32_t rows = Warp::ballot([&](unsigned row) { return picked[row] != 0; });
    if (rows == 0) return;
    typename Warp::template Lanes<std::uint64_t> firsts;
    Warp::each(
        [&](unsigned row) { firsts[row] = picked[row] != 0 ? bits.rank(footprint.index(row * kLanes)) : 0; });
    const auto nulls = reader.read(spot).nulls;
    const auto* words = reader.words();
    BITFOLD_NO_UNROLL
    for (; rows != 0; rows &= rows - 1) {
      const unsigned row = lowest_one(rows);
      const std::uint32_t lanes = Warp::pick(picked, row);
      const std::uint64_t first = Warp::pick(firsts, row);
      Warp::each_of(lanes, [&](unsigned lane) {
        const unsigned place = row * kLanes + lane;
        target.put(reader.type(),
                   footprint.has_plain_rows() ? first + count_ones(lanes & low_ones(lane))
                                              : bits.rank(footprint.index(place)),
                   words[place], (nulls[lane] >> row & 1) != 0);
      });
    }
  }
};

/// One index of a batch, as the tile and place that it means.
struct Wanted {
  static constexpr unsigned kPositionBits = 32 - kTileValuesLog2;

  std::uint32_t tile;
  std::uint32_t position_and_place;
};

/// The values at some places. An item is up to 32 of them, which share any tiles that they have in common.
struct Take {
  const Wanted* wanted;
  std::uint32_t count;
  std::uint32_t item_size;
  std::uint64_t first_position;
  Target target;

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t item, TallyFor<Reader>& /*tally*/) const {
    using Warp = typename Reader::Warp;
    const auto first = static_cast<std::uint32_t>(item * item_size);
    const unsigned own_count = lesser(item_size, count - first);
    const auto own = [&](unsigned lane) { return wanted[first + lesser(lane, own_count - 1)]; };
    const auto tiles = Warp::lanes([&](unsigned lane) { return own(lane).tile; });
    const auto places = Warp::lanes([&](unsigned lane) { return own(lane).position_and_place; });
    BITFOLD_NO_UNROLL
    for (std::uint32_t left = low_ones(own_count); left != 0;) {
      const std::uint32_t tile = Warp::pick(tiles, lowest_one(left));
      const std::uint32_t served = Warp::ballot([&](unsigned lane) { return tiles[lane] == tile; }) & left;
      left &= ~served;
      const auto nulls = Warp::pick_each(reader.read(reader.spot(tile)).nulls,
                                         [&](unsigned lane) { return places[lane] % kLanes; });
      const auto* words = reader.words();
      Warp::each_of(served, [&](unsigned lane) {
        const unsigned place = places[lane] % kTileValues;
        target.put(reader.type(), first_position + places[lane] / kTileValues, words[place],
                   (nulls[lane] >> place / kLanes & 1) != 0);
      });
    }
  }
};

/// Part of one segment, and where it goes in C order. Axes that need no test of their own are merged.
struct SegmentBox {
  /// A segment has at most 2^26 values, and no axis here has fewer than two.
  static constexpr unsigned kMostAxes = 26;

  struct Axis {
    std::uint32_t extent;
    std::uint32_t begin;
    std::uint32_t count;
    std::uint64_t inverse;  ///< 2^64 / `extent`, rounded up.
  };

  std::uint64_t first_position;
  std::uint32_t axis_count;
  Axis axes[kMostAxes];  ///< Fastest first.

  struct Line {
    std::uint32_t along;     ///< A value's index on the first axis.
    std::uint32_t position;  ///< Of the line's first value in the box, or `kOutside`.
  };
  static constexpr std::uint32_t kOutside = ~0U;

  /// The one along the first axis through a value of the segment.
  [[nodiscard]] BITFOLD_FN Line line_of(std::uint32_t value) const {
    Line line{0, 0};
    std::uint32_t stride = 1;
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < axis_count; ++i) {
      const auto outer = static_cast<std::uint32_t>(multiply_high(std::uint64_t{value}, axes[i].inverse));
      const std::uint32_t at = value - outer * axes[i].extent;
      if (i == 0) line.along = at;
      if (i > 0 && at - axes[i].begin >= axes[i].count) return {line.along, kOutside};
      if (i > 0) line.position += (at - axes[i].begin) * stride;
      stride *= axes[i].count;
      value = outer;
    }
    return line;
  }
};

/// The values in such boxes. An item is a tile of a list, or of all if there is none.
struct CopyBoxes {
  const std::uint32_t* tiles;
  const SegmentBox* boxes;  ///< One for each segment.
  Target target;

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t item, TallyFor<Reader>& tally) const {
    using Warp = typename Reader::Warp;
    const TileSpot spot = reader.spot(tiles != nullptr ? tiles[item] : static_cast<std::uint32_t>(item));
    const Footprint<Warp> footprint(spot);
    const SegmentBox& box = boxes[spot.segment_number];
    const Reading<Warp> reading = reader.read(spot);
    tally.faults |= reading.faults;
    const auto* words = reader.words();
    const SegmentBox::Axis first = box.axes[0];
    typename Warp::Words alongs;
    typename Warp::Words positions;
    Warp::each([&](unsigned row) {
      const SegmentBox::Line line = box.line_of(footprint.in_segment(row * kLanes));
      alongs[row] = line.along;
      positions[row] = line.position;
    });
    BITFOLD_NO_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      const unsigned count = footprint.lanes_inside(row);
      const SegmentBox::Line line{Warp::pick(alongs, row), Warp::pick(positions, row)};
      if (BITFOLD_MOSTLY(footprint.has_plain_rows() && line.along + count <= first.extent &&
                         !spot.entry.has_nulls())) {
        const std::uint32_t begin = greater(line.along, first.begin);
        const std::uint32_t end = lesser(line.along + count, first.begin + first.count);
        if (line.position == SegmentBox::kOutside || begin >= end) continue;
        target.put_all<Warp>(reader.type(), box.first_position + line.position + (begin - first.begin),
                             words + row * kLanes + (begin - line.along), end - begin);
        continue;
      }
      Warp::each_of(low_ones(count), [&](unsigned lane) {
        const auto [along, position] = box.line_of(footprint.in_segment(row * kLanes + lane));
        if (position == SegmentBox::kOutside || along - first.begin >= first.count) return;
        target.put(reader.type(), box.first_position + position + (along - first.begin),
                   words[row * kLanes + lane], (reading.nulls[lane] >> row & 1) != 0);
      });
    }
  }
};

}  // namespace bitfold::view

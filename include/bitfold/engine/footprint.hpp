// Which values of its array a tile holds, and so which bits of a bitmap over that array.
#pragma once

#include "bitfold/engine/tile_index.hpp"

namespace bitfold {

template <class Warp>
class Footprint : public TileState<std::uint32_t, Warp> {
  using Set = Masks<Footprint>;

 public:
  using Mask = typename Warp::Words;

  BITFOLD_FN explicit Footprint(const TileSpot& spot)
      : segment_(spot.segment), first_value_(spot.first_value) {
    this->shape = spot.shape;
    this->extent = spot.extent;
  }

  /// Of the value at a place inside the array, in C order.
  [[nodiscard]] BITFOLD_FN std::uint64_t index(unsigned place) const {
    return segment_->first_value + in_segment(place);
  }
  [[nodiscard]] BITFOLD_FN std::uint32_t in_segment(unsigned place) const {
    return first_value_ + this->shape.place(place).dot(segment_->tiling.strides);
  }
  /// Whether the lanes of a row hold values that follow each other.
  [[nodiscard]] BITFOLD_FN bool has_plain_rows() const { return segment_->tiling.strides.x == 1; }

  /// The places inside the array whose bit is set.
  [[nodiscard]] BITFOLD_FN Mask read(Validity bitmap) const {
    return Set::transposed(Warp::lanes([&](unsigned row) {
      const unsigned count = this->lanes_inside(row);
      if (has_plain_rows()) return load_bits(bitmap, index(row * kLanes), count);
      std::uint32_t bits = 0;
      BITFOLD_NO_UNROLL
      for (unsigned lane = 0; lane < count; ++lane)
        bits |= unsigned{is_valid(bitmap, index(row * kLanes + lane))} << lane;
      return bits;
    }));
  }

  /// Sets the bits of some places inside the array, in a bitmap of aligned words in which all of the tile's
  /// are 0.
  BITFOLD_FN void write(const Mask& places, void* bitmap) const {
    const Mask rows = Set::transposed(places);
    Warp::each([&](unsigned row) {
      if (rows[row] == 0) return;
      const auto bit_of = [&](unsigned lane) {
        return static_cast<std::int64_t>(index(row * kLanes + lane));
      };
      if (has_plain_rows())
        return store_bits(bitmap, bit_of(0), low_ones(this->lanes_inside(row)), rows[row]);
      BITFOLD_NO_UNROLL
      for (std::uint32_t left = rows[row]; left != 0; left &= left - 1)
        store_bits(bitmap, bit_of(lowest_one(left)), 1, 1);
    });
  }

 private:
  const IndexedSegment* segment_;
  std::uint32_t first_value_;
};

}  // namespace bitfold

// A whole tile, decoded by one thread of a GPU in its local memory: the way to one value where that depends
// on its neighbours. It adds to `HostTile` what decoding needs, in the plainest form.
#pragma once

#include "bitfold/engine/host_tile.hpp"
#include "bitfold/engine/strands.hpp"
#include "bitfold/stages/groups.hpp"

namespace bitfold {

template <class Word>
class ThreadTile : public HostTile<Word> {
  using Base = HostTile<Word>;
  using Base::words_;

 public:
  using Base::extent, Base::shape;

  BITFOLD_FN void load_raw(const std::uint32_t* in) {
    this->each_place(kTileValues, [&](Word& word, unsigned place) {
      const Xyz at = shape.place(place);
      const unsigned bits = 8U << element_bytes_log2(this->type);
      const bool is_inside = at.x < extent.x && at.y < extent.y && at.z < extent.z;
      word = is_inside ? Record<HostWarp>::get_word<Word>(in, at.dot(this->raw_strides()) * bits, bits) : 0;
    });
  }

  template <class Element>
  BITFOLD_FN void set_bundles(const typename Base::template Bundles<Element>& tied) {
    this->each_place(kTileValues, [&](Word& word, unsigned place) {
      const unsigned bit = place * kBitsOf<Element>;
      word = static_cast<Element>(tied[bit / kTileValues][bit / 32 % kLanes] >> bit % 32);
    });
  }

  BITFOLD_FN void accumulate_x(bool every_line) {
    accumulate(0, shape.x_log2, every_line ? kTileValues : shape.sides().x);
  }
  BITFOLD_FN void accumulate_yz() {
    accumulate(shape.x_log2, shape.y_log2, kTileValues);
    accumulate(shape.x_log2 + shape.y_log2, shape.z_log2(), kTileValues);
  }

  BITFOLD_FN void unpack_groups(const GroupLayout<HostWarp>& layout, const std::uint32_t* in) {
    const unsigned line = shape.sides().x;
    BITFOLD_NO_UNROLL
    for (unsigned i = 0, bit = 0; i < kTileValues; ++i) {
      const unsigned group = i / kGroupValues;
      const unsigned code = layout.code(group / kLaneGroups, group % kLaneGroups);
      const unsigned place =
          shape.is_line() ? i : 8 * group - (4 * group & (line - 1)) + i % 4 + i / 4 % 2 * line;
      words_[place] = Record<HostWarp>::get_word<Word>(in, bit, group_width(code)) - group_bias<Word>(code);
      bit += group_width(code);
    }
  }

  template <class Order = InOrder>
  BITFOLD_FN Strands<Word, HostWarp> strands(Order order = {}) {
    return this->gather([order](unsigned i, unsigned lane) { return order(lane * kStrandValues + i); });
  }
  template <class Order = InOrder>
  BITFOLD_FN void set_strands(const Strands<Word, HostWarp>& strands, Order order = {}) {
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < kTileValues; ++i)
      words_[order(i)] = strands[i % kStrandValues][i / kStrandValues];
  }

  template <class Body>
  BITFOLD_FN void sweep(Strands<std::uint32_t, HostWarp>& strands, const HostWarp::Words& delays, Body body) {
    body([&](auto f) BITFOLD_INLINED {
      BITFOLD_NO_UNROLL
      for (unsigned step = 1, end = kStrandValues + HostWarp::max(delays); step < end; ++step) {
        const auto word = [&](unsigned lane) -> auto& {
          return strands[(step - delays[lane]) % kStrandValues][lane];
        };
        const auto is_due = [&](unsigned lane) { return step - 1 - delays[lane] < kStrandValues - 1; };
        const auto words = f(HostWarp::lanes(word), is_due);
        HostWarp::each_of(HostWarp::ballot(is_due), [&](unsigned lane) { word(lane) = words[lane]; });
      }
    });
    this->each_place(kTileValues, [&](Word& word, unsigned place) {
      word = strands[place % kStrandValues][place / kStrandValues];
    });
  }

 private:
  /// Along the axis that so many bits of a place's number stand for.
  BITFOLD_FN void accumulate(unsigned first_bit, unsigned bit_count, unsigned end) {
    BITFOLD_NO_UNROLL
    for (unsigned place = 0; place < end && bit_count > 0; ++place) {
      if ((place >> first_bit & low_ones(bit_count)) != 0) words_[place] += words_[place - (1U << first_bit)];
    }
  }
};

}  // namespace bitfold

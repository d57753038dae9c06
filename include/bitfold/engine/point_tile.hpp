// One place of a tile, decoded by one thread straight from the frame. It has the operations that the stages
// with `kDecodesPoints` decode with; engine/tile.hpp has their contract.
#pragma once

#include "bitfold/engine/serial_warp.hpp"
#include "bitfold/stages/groups.hpp"

namespace bitfold {

/// `Source` acts as a pointer to the record's words, and must be safe to index past them.
template <class Source>
struct PointWarp : SerialWarp {
  using RecordWords = Source;

  BITFOLD_FN static Words get_in_turn(Source in, std::uint32_t set, unsigned bits) {
    return lanes([&](unsigned lane) {
      return Record<PointWarp>::get_bits(in, count_ones(set & low_ones(lane)) * bits, bits);
    });
  }
};

/// The tile must be a line.
template <class Word, class Source>
class PointTile : public TileState<Word, PointWarp<Source>> {
  using Bits = Record<PointWarp<Source>>;

 public:
  using Warp = PointWarp<Source>;
  using Mask = typename TileState<Word, Warp>::Mask;
  static constexpr bool kIsPoint = true;

  BITFOLD_FN explicit PointTile(unsigned place) : place_(place) {}
  [[nodiscard]] BITFOLD_FN Word word() const { return word_; }

  BITFOLD_FN void discard() {}
  BITFOLD_FN void arrange_by_rows() {}
  BITFOLD_FN void set(Word value) { word_ = value; }

  BITFOLD_FN void load_raw(Source in) {
    with_storage<Word>(this->type, [&](auto element) {
      constexpr unsigned kBits = kBitsOf<decltype(element)>;
      const auto words = Bits::template load_word<Word>(in + place_ * kBits / 32);
      word_ = widened<Word>(static_cast<decltype(element)>(words >> place_ * kBits % 32));
    });
  }

  template <class F>
  BITFOLD_FN void map(F f) {
    word_ = f(word_);
  }

  template <class F>
  BITFOLD_FN void each_place(unsigned count, F f) {
    if (place_ < count) f(word_, place_);
  }

  template <class F>
  BITFOLD_FN void map_where(const Mask& mask, F f) {
    if ((mask[lane()] >> row() & 1) != 0) map(f);
  }

  BITFOLD_FN void unlist(const Mask& mask, const Mask& start, unsigned count) {
    constexpr unsigned kWordSize = sizeof(Word) / 4;
    const Source in = this->record.pop(count * kWordSize);
    const unsigned rank = start[lane()] + count_ones(mask[lane()] & low_ones(row()));
    map_where(mask, [&](Word) { return Bits::template load_word<Word>(in + rank * kWordSize); });
  }

  BITFOLD_FN void unpack_groups(const GroupLayout<Warp>& layout, Source in) {
    const unsigned group_lane = place_ / (kLaneGroups * kGroupValues);
    const unsigned group = place_ / kGroupValues % kLaneGroups;
    unsigned bit = 8 * layout.start[group_lane];
    for (unsigned i = 0; i < group; ++i) bit += 8 * group_width(layout.code(group_lane, i));
    const unsigned code = layout.code(group_lane, group);
    word_ = Bits::template get_word<Word>(in, bit + place_ % kGroupValues * group_width(code),
                                          group_width(code)) -
            group_bias<Word>(code);
  }

 private:
  [[nodiscard]] BITFOLD_FN unsigned lane() const { return place_ % kLanes; }
  [[nodiscard]] BITFOLD_FN unsigned row() const { return place_ / kLanes; }

  unsigned place_;
  Word word_ = 0;
};

}  // namespace bitfold

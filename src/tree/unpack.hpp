// FastLanes chunks to values in scratch memory. The `lanes` stage fills registers, a word a lane; here each
// row of `kRowBytes` is made from at most two rows of the chunk, and moves in packs.
#pragma once

#include <limits>

#include "tree/values.hpp"

namespace bitfold::tree {

/// Gives the values of some chunks plus an addend, a pack at a time. The chunks are aligned as packs are.
template <class Team, class Element>
class Unpacker {
  /// Narrow values share a word.
  using Word = std::common_type_t<Element, std::uint32_t>;
  static constexpr unsigned kWords = Team::kPackBytes / sizeof(Word);
  static constexpr unsigned kBits = kBitsOf<Element>;
  static constexpr unsigned kRowPacks = kRowBytes / Team::kPackBytes;
  // The lowest and highest bit of each value in a word. The highest matters for narrow values only.
  static constexpr Word kLowest = ~Word{0} / std::numeric_limits<Element>::max();
  static constexpr Word kHighest = kBits < 32 ? kLowest << (kBits - 1) : 0;

 public:
  using Words = Pack<Word, kWords>;
  static constexpr unsigned kPackValues = Team::kPackBytes / sizeof(Element);

  BITFOLD_FN Unpacker(const std::byte* chunks, const Node& leaf)
      : chunks_(reinterpret_cast<const Words*>(chunks)),
        width_(leaf.width),
        addends_(kLowest * static_cast<Element>(leaf.addend)) {}

  BITFOLD_FN Words operator()(unsigned pack) const {
    const unsigned row = pack / kRowPacks;
    const unsigned bit =
        (row / kBits * kBits + FastLanes::index_in_string(row % kBits * (kTileValues / kBits))) * width_;
    const Words* column = chunks_ + pack % kRowPacks;
    Words low = column[bit / kBits * kRowPacks];
    const Words high = column[(bit + width_ - 1) / kBits * kRowPacks];
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kWords; ++i) {
      const Word value = bits_from(low.at[i], high.at[i], bit % kBits) & low_bits(width_);
      // No carry may leave a narrow value.
      low.at[i] = ((value & ~kHighest) + (addends_ & ~kHighest)) ^ ((value ^ addends_) & kHighest);
    }
    return low;
  }

  BITFOLD_FN static Element value_in(const Words& words, unsigned index) {
    constexpr unsigned kWordValues = kPackValues / kWords;
    return static_cast<Element>(words.at[index / kWordValues] >> index % kWordValues * kBits);
  }

 private:
  /// Of each value in a word, for a `count` from 1.
  BITFOLD_FN static Word low_bits(unsigned count) { return kLowest * (~Word{0} >> (kBitsOf<Word> - count)); }

  BITFOLD_FN static Word bits_from(Word low, Word high, unsigned shift) {
    if constexpr (kBits == 32) return funnel_right(low, high, shift);
    const Word in_low = low_bits(kBits - shift);
    return (low >> shift & in_low) | (high << (kBits - shift) % kBits & ~in_low);
  }

  const Words* chunks_;
  unsigned width_;
  Word addends_;
};

BITFOLD_FN bool has_aligned_chunks(const Node& leaf) {
  return leaf.op == Op::unpack && reinterpret_cast<std::uintptr_t>(leaf.data) % kPackAlignment == 0;
}

/// The chunk that holds a position, or would if the column went on.
BITFOLD_FN const std::byte* chunk_of(const Node& leaf, std::uint64_t position) {
  return leaf.data + (position + leaf.offset) / kTileValues * (kRowBytes * leaf.width);
}

template <class Team, class Element>
BITFOLD_FN void unpack_tiles(const Node& leaf, const std::byte* chunks, unsigned tile_count, std::byte* out) {
  using Packs = Unpacker<Team, Element>;
  using Words = typename Packs::Words;
  Team::transform(tile_count * (kTileValues / Packs::kPackValues), Packs(chunks, leaf),
                  [out](unsigned pack, const Words& words) { reinterpret_cast<Words*>(out)[pack] = words; });
}

/// Any `count` values, straight from the leaf's buffer.
template <class Team>
BITFOLD_CALL void unpack_values(const Node& leaf, std::uint64_t first, unsigned count, std::byte* out) {
  const std::byte* chunks = chunk_of(leaf, first);
  const auto begin = static_cast<unsigned>((first + leaf.offset) % kTileValues);
  with_element(leaf.bytes_log2, [&]<class Element>(Element) {
    if (!has_aligned_chunks(leaf)) {
      return Team::for_each(count, [=, width = leaf.width, addend = leaf.addend](unsigned i) {
        set_element<Element>(out, i, packed_value<Element>(chunks, width, begin + i) + addend);
      });
    }
    using Packs = Unpacker<Team, Element>;
    constexpr unsigned kCount = Packs::kPackValues;
    const Packs packs(chunks, leaf);
    const unsigned skipped = begin % kCount;
    Team::for_each(divide_up(skipped + count, kCount), [=](unsigned pack) {
      const auto words = packs(begin / kCount + pack);
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kCount; ++i) {
        const unsigned index = pack * kCount + i - skipped;
        if (index < count) set_element<Element>(out, index, Packs::value_in(words, i));
      }
    });
  });
}

}  // namespace bitfold::tree

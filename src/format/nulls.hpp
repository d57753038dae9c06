// A tile's nulls, between a validity bitmap and the mask that ends its record. Nullable arrays are lines.
#pragma once

#include "bitfold/engine/exceptions.hpp"
#include "bitfold/engine/tile_codec.hpp"

namespace bitfold {

BITFOLD_FN bool is_valid(Validity validity, std::uint64_t value) {
  const std::uint64_t bit = validity.first_bit + value;
  return validity.bits == nullptr ||
         (static_cast<const std::uint8_t*>(validity.bits)[bit / 8] >> bit % 8 & 1) != 0;
}

/// The same bitmap from a later value on.
BITFOLD_FN Validity skip(Validity validity, std::uint64_t value_count) {
  return {validity.bits, validity.first_bit + value_count};
}

template <class Tile>
struct Nulls {
  using Warp = typename Tile::Warp;
  using Mask = typename Tile::Mask;
  using Set = Masks<Tile>;

  BITFOLD_FN static Mask none() {
    return Warp::lanes([](unsigned) { return 0U; });
  }

  /// Reads no byte but those that hold the tile's bits.
  BITFOLD_FN static Mask read(const Tile& tile, Validity validity) {
    const std::uint8_t* bytes = static_cast<const std::uint8_t*>(validity.bits) + validity.first_bit / 8;
    const auto shift = static_cast<unsigned>(validity.first_bit % 8);
    const unsigned last = (shift + tile.extent.x - 1) / 8;
    const Mask bitmap = Warp::lanes([&](unsigned row) {
      std::uint64_t bits = 0;
      BITFOLD_UNROLL
      for (unsigned i = 0; i < 5; ++i) bits |= std::uint64_t{bytes[lesser(4 * row + i, last)]} << 8 * i;
      return static_cast<std::uint32_t>(bits >> shift);
    });
    return Set::without(tile.inside(), Set::transposed(bitmap));
  }

  /// What lay under the nulls then has no effect on the record.
  BITFOLD_FN static void hide(Tile& tile, const Mask& nulls) {
    const Mask inside = tile.inside();
    Exceptions<Tile>::blend_in(tile, Warp::lanes([&](unsigned lane) { return nulls[lane] | ~inside[lane]; }),
                               inside);
  }

  /// Adds the mask to the record that starts at word `begin`, as a record of its own.
  BITFOLD_FN static TileEntry append(Tile& tile, const Mask& nulls, TileEntry entry, unsigned begin) {
    const unsigned end = begin + entry.word_count();
    Warp::sync();
    tile.record.open_to_write(tile.record.buffer(), end, end + kMostMaskWords);
    Set::push(tile, nulls);
    tile.record.finish_writing();
    return {(entry.bits | TileEntry::kHasNulls) + (tile.record.top() - end)};
  }

  /// Takes it off again. Faults stay in the tile's record.
  BITFOLD_FN static Mask remove(Tile& tile, TileEntry& entry, std::uint32_t* buffer) {
    tile.record.open_to_read(buffer, entry.word_count());
    const Mask nulls = Set::pop(tile);
    tile.record.finish_reading();
    entry = TileEntry::of(entry.kind(), tile.record.top());
    return nulls;
  }

  /// Writes the bits of the wanted places. Place 0 has bit `first_bit`, which is negative where a slice
  /// starts within the tile.
  BITFOLD_FN static void write(const Tile& tile, const Mask& nulls, void* bitmap, std::int64_t first_bit) {
    const Mask wanted = Set::transposed(tile.wanted());
    const Mask valid = Set::without(wanted, Set::transposed(nulls));
    const auto shift = static_cast<unsigned>(first_bit & 31);
    Warp::each([&](unsigned row) {
      const std::int64_t word = (first_bit >> 5) + row;
      put(bitmap, word, wanted[row] << shift, valid[row] << shift);
      put(bitmap, word + 1, shifted_out(wanted[row], shift), shifted_out(valid[row], shift));
    });
  }

 private:
  /// Another tile may be writing the rest of the word. Adding the difference within these bits carries into
  /// no others.
  BITFOLD_FN static void put(void* bitmap, std::int64_t index, std::uint32_t places, std::uint32_t bits) {
    if (places == 0) return;
    std::uint32_t& word = static_cast<std::uint32_t*>(bitmap)[index];
    if (places == ~0U) {
      word = bits;
    } else {
      add_atomically(word, bits - (load_atomically(word) & places));
    }
  }
};

}  // namespace bitfold

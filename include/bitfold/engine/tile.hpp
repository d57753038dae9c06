// A tile is a box of 1024 values, coded on its own. Its canonical order has x fastest, then y, then z, and
// is seen as 32 rows of 32 lanes: value i is in row i / 32 of lane i % 32.
//
// Stages are written once, against the operations below. Each back end supplies them in a class that
// derives from `TileState`: `WarpTile` in one warp's registers, and `SimdTile` in a CPU's first cache.
// `PointTile` has those that it takes to decode one value alone, and `ThreadTile` those for a whole tile in
// one thread of a GPU. On a CPU, users' stages get a `HostTile`, which lacks bundles, strands, differences,
// sums, groups, loads and stores.
//
//   map(f)                     Replaces every word w by f(w).
//   all(p) -> bool             Whether every word satisfies p.
//   fold(f, op) -> Lanes       `op` over f(w) of any 32 words for each lane.
//   each_place(count, f)       Calls f(Word&, place) for the first `count` places.
//   where(p) -> Mask           The places whose word satisfies p.
//   map_unless(f, p) -> Mask   `map` where p does not hold; returns where it does.
//   map_where(mask, f)         `map` at the places of a mask.
//   first_of(mask) -> Word     The word in the lowest row of the lowest lane that the mask has.
//   fill(mask, start)          Gives each place of the mask a nearby word from outside it, or `start`.
//   list(mask, at, count)      Pushes the words of a mask onto the record, each lane's from at[lane] on.
//   unlist(mask, at, count)    Pops them back into their places.
//   at(row, lane) -> Word&     One word, after `arrange_by_rows()` or `discard()`. On a GPU, of a fixed row.
//   first() -> Word            Word 0.
//   bundles<E>(), set_bundles<E>(b)   The words as an array of the narrow type E, 32 bits to a lane and row.
//   strands(order), set_strands(s, order)   The words as engine/strands.hpp has them. Word i of them all
//                              is that of place order(i), which must be linear in the bits of i and keep
//                              the lowest two.
//   sweep(strands, delays, body)
//                              Rewrites words 1 to 31 of strands of 32 bits, each lane so many steps late,
//                              and takes them as its own. `body` gets a function that calls f(words, is_due)
//                              for each step; f returns the new words, which count where is_due(lane).
//   gather(source) -> rows     For each row and lane, the word of place source(row, lane), or 0 past the
//                              tile.
//   where_next(p) -> Mask      The places where p(word, the next word) holds, and perhaps the last.
//   keep(mask)                 Moves the words of a mask to the front, in order, and pads with the first.
//   spread(ends)               Gives each place word n, where n places of the mask come before it.
//   named_places() -> Mask     Place (w - 1) % 1024 for each word w of a line.
//   exchange_first(w) -> Word  Replaces word 0 and returns the old one.
//   difference_yz()            Subtracts from each word the one before it along z, then along y.
//   difference_x(every_line)   The same along x, in every line of the box or in the first alone.
//   accumulate_yz(), accumulate_x(every_line)   Their inverses.
//   group_codes(), pack_groups(...), unpack_groups(...)   See stages/groups.hpp.
//   load(first, strides), store(first, strides), load_raw(in), store_raw(out), is_constant(), set(word)
//
// A tile may also have short cuts, which their one caller takes where they exist: `pack_string` and
// `unpack_string` for engine/bit_string.hpp, and `first_of_strands`, if its `sweep` takes words 1 to 31 from
// the tile itself.
//
// Work on a few words a lane goes through `Tile::Warp`, which is real lanes on a GPU and loops on a CPU:
//
//   Lanes<T>                   One T for each lane, indexed by lane.
//   each(f), lanes(f)          Runs f(lane) for each lane; `lanes` collects the results.
//   each_apart(f)              The same, where no lane reads what another writes.
//   sum, min, max, fold, ballot   Reductions. `ballot` gathers one bit from each lane.
//   share(n, f), share_sum(n, f)   Runs f(i) for each i below n in some lane; the second adds the results.
//   each_of(lanes, f), once(f)   Runs f(lane) for the lanes whose bit is set; or f() in lane 0.
//   inclusive_scan(v, op), exclusive_sum(v), previous(v, first), across(v, distance), pick(v, lane),
//   pick_each(v, source), rotated(v, distance), look_up(table, indices)
//   put_each(out, bit, v, sizes), get_each(in, bit, sizes)   One field of 0 to 32 bits for each lane.
//   put_in_turn(out, v, lanes, bits), get_in_turn(in, lanes, bits)
//                              One field of up to 28 bits for each of a set of lanes; the others put 0, and
//                              get anything. These four may clear 2 words past the fields, or read 17.
//   sync(), or_into(word, bits), add_into(word, n)   Order and combine the lanes' writes to a record.
#pragma once

#include <array>

#include "bitfold/engine/elements.hpp"
#include "bitfold/engine/record.hpp"

namespace bitfold {

inline constexpr unsigned kLanes = 32;
inline constexpr unsigned kRows = 32;
inline constexpr unsigned kTileValues = kLanes * kRows;
inline constexpr unsigned kLanesLog2 = 5;
inline constexpr unsigned kTileValuesLog2 = 10;

struct Xyz {
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  std::uint32_t z = 0;

  [[nodiscard]] BITFOLD_FN constexpr std::uint32_t volume() const { return x * y * z; }
  [[nodiscard]] BITFOLD_FN constexpr std::uint32_t dot(Xyz b) const { return x * b.x + y * b.y + z * b.z; }
};

/// The sides of a tile, all powers of two. x is at least 32, so that the lanes of a row lie along x, and
/// either x is all 1024 or y is at least 2.
struct TileShape {
  std::uint32_t x_log2 = kTileValuesLog2;
  std::uint32_t y_log2 = 0;

  [[nodiscard]] BITFOLD_FN constexpr unsigned z_log2() const { return kTileValuesLog2 - x_log2 - y_log2; }
  [[nodiscard]] BITFOLD_FN constexpr bool is_line() const { return x_log2 == kTileValuesLog2; }
  [[nodiscard]] BITFOLD_FN constexpr Xyz sides() const {
    return {1U << x_log2, 1U << y_log2, 1U << z_log2()};
  }
  [[nodiscard]] BITFOLD_FN constexpr Xyz place(unsigned index) const {
    return {index & (sides().x - 1), index >> x_log2 & (sides().y - 1), index >> (x_log2 + y_log2)};
  }
  [[nodiscard]] BITFOLD_FN constexpr unsigned index(Xyz at) const {
    return at.x + ((at.y + (at.z << y_log2)) << x_log2);
  }
  bool operator==(const TileShape&) const = default;
};

/// The distances between neighbours in an array, in values.
struct Strides : Xyz {
  /// An address is linear in the bits of a row's number, so the step to row r from the one before it
  /// depends only on the trailing zeros of r.
  std::int32_t row_steps[5] = {};

  Strides() = default;
  BITFOLD_FN Strides(Xyz strides, TileShape shape) : Xyz(strides) {
    std::int32_t carried = 0;
    BITFOLD_UNROLL
    for (unsigned bit = 0; bit < 5; ++bit) {
      const auto weight = static_cast<std::int32_t>(shape.place(kLanes << bit).dot(strides));
      row_steps[bit] = weight - carried;
      carried += weight;
    }
  }
};

/// A frame's error bound, prepared for the stage that applies it. Decoding needs `step` alone.
struct Precision {
  double bound = 0;
  std::uint64_t step = 0;  ///< This and the next three are in the form that their stage gives them.
  std::uint64_t inverse = 0;
  std::uint64_t limit = 0;
  std::uint64_t sure_below = 0;
  double mask_magnitude = HUGE_VAL;  ///< Of what a range bound took for a mask, which must return exactly.
  std::uint64_t fill = 0;  ///< The bits of the declared fill value, or 0 if there is none to protect.
};

/// How many `runs` stages can be at work on a tile at once.
inline constexpr unsigned kMaxRunDepth = 2;

template <class WordType, class WarpType>
struct TileState {
  using Word = WordType;
  using Warp = WarpType;
  /// For work that crosses lanes often. A back end may have faster operations for it.
  using StepWarp = Warp;
  /// A set of places: bit r of a lane's word stands for its row r.
  using Mask = typename Warp::template Lanes<std::uint32_t>;
  template <class Element>
  using Bundles = std::array<typename Warp::template Lanes<std::uint32_t>, kRows * sizeof(Element) / 4>;
  static constexpr bool kIsPoint = false;
  static constexpr bool kCanTie = false;  ///< See cuda/warp_tied.cuh.
  /// Whether a packer should be compiled for each width.
  static constexpr bool kWantsConstantWidths = false;

  struct Runs {
    Mask ends;
    unsigned value_count;
  };

  Type type = Type::u32;
  TileShape shape;
  Xyz extent;  ///< The part inside the array. `load` pads the rest with word 0, and `store` skips it.
  /// Of a line, `store` also skips the places outside this.
  unsigned wanted_begin = 0;
  unsigned wanted_end = kTileValues;
  /// Set while encoding by a stage that moves the words, after which any place may hold a value.
  bool is_reordered = false;
  bool has_mask = false;  ///< Set while encoding, for the chooser.
  const Precision* precision = nullptr;
  /// Where the words are codes into a dictionary, how many entries that has.
  std::uint32_t entry_count = 0;
  /// Where a reader sets the first, `for` leaves its reference in the second, and adds it to no word.
  bool keeps_reference = false;
  Word reference = 0;
  /// Where the chooser sets it, `predict` adds to these the sums that its weights are fitted from.
  std::uint64_t* moments = nullptr;
  Record<Warp> record;
  Runs runs[kMaxRunDepth];  ///< Innermost first.

  [[nodiscard]] BITFOLD_FN bool is_whole() const { return is_reordered || extent.volume() == kTileValues; }

  /// A raw record holds the values inside the array, with no gaps.
  [[nodiscard]] BITFOLD_FN Strides raw_strides() const { return {{1, extent.x, extent.x * extent.y}, shape}; }
  [[nodiscard]] BITFOLD_FN unsigned raw_word_count() const {
    return divide_up(extent.volume() * (entry_count > 0 ? code_width() : 8U << element_bytes_log2(type)), 32);
  }
  [[nodiscard]] BITFOLD_FN unsigned code_width() const { return bit_length(entry_count - 1); }

  /// The places up to the last inside the array, if the tile is a line; otherwise all.
  [[nodiscard]] BITFOLD_FN unsigned length() const { return shape.is_line() ? extent.x : kTileValues; }

  /// How many lanes of `row` lie inside the array.
  [[nodiscard]] BITFOLD_FN unsigned lanes_inside(unsigned row) const {
    const Xyz at = shape.place(row * kLanes);
    return at.x < extent.x && at.y < extent.y && at.z < extent.z ? lesser(extent.x - at.x, unsigned{kLanes})
                                                                 : 0;
  }

  /// The places before `end`, which is at most 1024.
  [[nodiscard]] BITFOLD_FN static Mask places_before(unsigned end) {
    return Warp::lanes([end](unsigned lane) { return low_ones((end + kLanes - 1 - lane) / kLanes); });
  }

  [[nodiscard]] BITFOLD_FN Mask inside() const {
    if (is_whole()) return Warp::lanes([](unsigned) { return ~0U; });
    if (shape.is_line()) return places_before(extent.x);
    const std::uint32_t begun = Warp::ballot([&](unsigned row) { return lanes_inside(row) > 0; });
    const std::uint32_t full = Warp::ballot([&](unsigned row) { return lanes_inside(row) == kLanes; });
    return Warp::lanes([&](unsigned lane) { return lane < extent.x % kLanes ? begun : full; });
  }

  [[nodiscard]] BITFOLD_FN bool is_all_wanted() const { return wanted_end - wanted_begin == kTileValues; }
  [[nodiscard]] BITFOLD_FN Mask wanted() const {
    const Mask all = inside();
    const Mask before = places_before(wanted_begin);
    const Mask through = places_before(wanted_end);
    return Warp::lanes([&](unsigned lane) { return all[lane] & through[lane] & ~before[lane]; });
  }
};

}  // namespace bitfold

// Between an array's values and the words that its stages get: dictionary codes, and nulls.
#pragma once

#include "bitfold/engine/words.hpp"
#include "plan/dictionary.hpp"

namespace bitfold {

/// What a segment's values pass through before its stages.
struct Intake {
  Validity validity;  ///< From the segment's first value.
  CodeBook book;
};

/// `encode_tile` for a loaded tile whose first value is `first_value` of its segment. `to_codes()` does what
/// `intake.book.encode(tile)` does.
template <class Pipeline, class Tile, class Load, class ToCodes>
BITFOLD_FN TileEntry encode_values(Tile& tile, const Program& program, const Intake& intake,
                                   std::uint32_t first_value, std::uint32_t* buffer, unsigned begin,
                                   Load load, ToCodes to_codes) {
  const bool is_nullable = Pipeline::kTakesNullsAndSlices && intake.validity.bits != nullptr;
  const auto nulls =
      is_nullable ? Nulls<Tile>::read(tile, skip(intake.validity, first_value)) : Nulls<Tile>::none();
  const bool has_nulls = is_nullable && Masks<Tile>::any(nulls);
  tile.entry_count = Pipeline::kTakesDictionaries ? intake.book.entry_count : 0;
  const auto prepare = [&] {
    if (tile.entry_count > 0) to_codes();
    if (BITFOLD_RARELY(has_nulls)) Nulls<Tile>::hide(tile, nulls);
  };
  prepare();
  const TileEntry entry = encode_tile<Pipeline>(tile, program, buffer, begin, [&] {
    load();
    prepare();
  });
  return BITFOLD_RARELY(has_nulls) ? Nulls<Tile>::append(tile, nulls, entry, begin) : entry;
}

/// The reverse, for a tile that knows its `entry_count`. `look_up()` replaces codes, which are all below
/// that, by their entries. `nulls` must start empty.
template <class Pipeline, class Tile, class LookUp>
BITFOLD_FN Faults decode_values(Tile& tile, const Program& program, TileEntry entry, std::uint32_t* buffer,
                                typename Tile::Mask& nulls, LookUp look_up) {
  using Word = typename Tile::Word;
  const bool has_nulls = Pipeline::kTakesNullsAndSlices && entry.has_nulls();
  Faults faults = 0;
  if (BITFOLD_RARELY(has_nulls)) {
    nulls = Nulls<Tile>::remove(tile, entry, buffer);
    faults = tile.record.faults();
  }
  faults |= decode_tile<Pipeline>(tile, program, entry, buffer);
  if (tile.entry_count > 0) {
    pad_with(tile, 0);
    const auto greatest =
        tile.fold([](Word code) { return code; }, [](Word a, Word b) { return greater(a, b); });
    const bool are_inside =
        Tile::Warp::ballot([&](unsigned lane) { return greatest[lane] >= tile.entry_count; }) == 0;
    faults |= fault_unless(are_inside, Flaw::code_outside_dictionary);
    if (BITFOLD_MOSTLY(are_inside)) look_up();
  }
  if (BITFOLD_RARELY(has_nulls)) tile.map_where(nulls, [](Word) { return Word{0}; });
  return faults;
}

}  // namespace bitfold

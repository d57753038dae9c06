// Between an array's values and the words that its stages get: dictionary codes, and nulls.
#pragma once

#include "bitfold/engine/decode_values.hpp"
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
  if (BITFOLD_RARELY(has_nulls))
    tile.record.open_to_write(buffer, begin, begin);  // A warp's scratch is there.
  prepare();
  const TileEntry entry = encode_tile<Pipeline>(tile, program, buffer, begin, [&] {
    load();
    prepare();
  });
  return BITFOLD_RARELY(has_nulls) ? Nulls<Tile>::append(tile, nulls, entry, begin) : entry;
}

}  // namespace bitfold

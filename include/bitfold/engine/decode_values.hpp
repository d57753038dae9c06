// From a record to an array's values: the tile codec, and around it dictionary codes and nulls.
#pragma once

#include "bitfold/engine/nulls.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

/// For a tile that knows its `entry_count`. `look_up()` replaces codes, which are all below that, by their
/// entries. `nulls` must start empty.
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

/// In a dictionary that is an array of the tile's type.
template <class Tile>
BITFOLD_FN void look_up_entries(Tile& tile, const void* entries) {
  using Word = typename Tile::Word;
  with_unsigned_storage<Word>(tile.type, [&](auto element) BITFOLD_INLINED {
    tile.map([all = static_cast<const decltype(element)*>(entries)](Word code) { return Word{all[code]}; });
  });
}

}  // namespace bitfold

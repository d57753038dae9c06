// What a dataset stores of the filter, as 32-bit `cd_values`. docs/integrations.md has the layout.
#pragma once

#include "bitfold/bitfold.hpp"
#include "hdf5_abi.hpp"

namespace bitfold::hdf5 {

/// From the range for private use.
inline constexpr int kFilterId = 48897;

struct Settings {
  Options options;
  /// Nothing where another filter comes first, and a chunk is so any number of bytes.
  std::optional<ArraySpec> chunk;
  bool is_big_endian = false;

  static Settings parse(std::span<const unsigned> values);
  [[nodiscard]] std::vector<unsigned> values() const;
};

/// Adds what the dataset says to what the user gave. Whatever an earlier call added is replaced.
void complete_settings(const Library& library, Id properties, Id type);

}  // namespace bitfold::hdf5

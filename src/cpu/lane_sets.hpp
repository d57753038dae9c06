// For each set of up to 8 lanes, the permutations that move words as it says. With Highway's `CompressBits`,
// `keep` takes 2.5 microseconds on a tile of 64-bit words.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace bitfold::cpu {

inline constexpr unsigned kTableLanes = 8;

/// The lane from which each takes its word.
using LaneSources = std::array<std::uint8_t, kTableLanes>;

template <class Source>
constexpr auto for_each_lane_set(Source source) {
  std::array<LaneSources, 1U << kTableLanes> table{};
  for (unsigned set = 0; set < table.size(); ++set) {
    for (unsigned lane = 0; lane < kTableLanes; ++lane)
      table[set][lane] = static_cast<std::uint8_t>(source(set, lane));
  }
  return table;
}

/// The lanes of the set in order, and then 0.
inline constexpr auto kMembers = for_each_lane_set([](unsigned set, unsigned lane) {
  for (; lane > 0; --lane) set &= set - 1;
  return set != 0 ? std::countr_zero(set) : 0;
});

/// How many of the set come before each lane.
inline constexpr auto kRanks =
    for_each_lane_set([](unsigned set, unsigned lane) { return std::popcount(set % (1U << lane)); });

}  // namespace bitfold::cpu

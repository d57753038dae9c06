// The calls to CUB.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

#include "cuda/dictionaries.hpp"

namespace bitfold::cuda {
namespace {

/// Where a dictionary's keys begin or end. The ends are known only on the device.
struct KeyEdge {
  const DictionaryJob* jobs;
  const Tally* tallies;  ///< Null for the beginnings.

  BITFOLD_FN int operator()(int i) const {
    return static_cast<int>(jobs[i].first_key + (tallies != nullptr ? jobs[i].entry_count(tallies[i]) : 0));
  }
};

}  // namespace

std::uint64_t* sort_keys(const DictionaryJob* jobs, std::uint32_t job_count, const DictionarySpace& space,
                         std::uint64_t key_count, unsigned key_bits, Stream stream) {
  if (key_count > INT_MAX)
    throw Error(Status::invalid_argument,
                "the dictionaries of one call have room for under 2^31 entries in all");
  const auto edges = [&](const Tally* tallies) {
    return thrust::make_transform_iterator(thrust::make_counting_iterator(0), KeyEdge{jobs, tallies});
  };
  cub::DoubleBuffer<std::uint64_t> keys(space.keys, space.spare_keys);
  std::size_t room_bytes = DictionarySpace::kSortRoomBytes;
  check(cub::DeviceSegmentedRadixSort::SortKeys(
      space.sort_room, room_bytes, keys, static_cast<int>(key_count), static_cast<int>(job_count),
      edges(nullptr), edges(space.tallies), 0, static_cast<int>(key_bits), stream));
  return keys.Current();
}

unsigned sort_launch_count(std::uint64_t key_count, unsigned key_bits) {
  // CUB does not tell. tests/introspection_test.cpp holds this to the kernels of a captured graph.
  constexpr unsigned kBitsPerLaunch = 6;
  return key_count > 0 ? divide_up(key_bits, kBitsPerLaunch) : 0;
}

void exclusive_sum(std::uint64_t* numbers, std::uint64_t count, Stream stream) {
  std::size_t room_bytes = 0;
  check(cub::DeviceScan::ExclusiveSum(nullptr, room_bytes, numbers, numbers, count, stream));
  check(cub::DeviceScan::ExclusiveSum(allocate_in_order(room_bytes, stream).get(), room_bytes, numbers,
                                      numbers, count, stream));
}

}  // namespace bitfold::cuda

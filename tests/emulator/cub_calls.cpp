// Stands in for src/cuda/cub_calls.cu.
#include "cuda/dictionaries.hpp"

namespace bitfold::cuda {

std::uint64_t* sort_keys(const DictionaryJob* jobs, std::uint32_t job_count, const DictionarySpace& space,
                         std::uint64_t /*key_count*/, unsigned /*key_bits*/, Stream /*stream*/) {
  for (std::uint32_t i = 0; i < job_count; ++i) {
    const std::uint64_t* keys = space.keys + jobs[i].first_key;
    const std::uint32_t count = jobs[i].entry_count(space.tallies[i]);
    std::uint64_t* sorted = space.spare_keys + jobs[i].first_key;
    std::partial_sort_copy(keys, keys + count, sorted, sorted + count);
  }
  return space.spare_keys;
}

unsigned sort_launch_count(std::uint64_t /*key_count*/, unsigned /*key_bits*/) { return 0; }

void exclusive_sum(std::uint64_t* numbers, std::uint64_t count, Stream /*stream*/) {
  const std::vector terms(numbers, numbers + count);
  std::exclusive_scan(terms.begin(), terms.end(), numbers, std::uint64_t{0});
}

}  // namespace bitfold::cuda

#include "plan/dictionary.hpp"

#include <algorithm>
#include <bit>
#include <random>

namespace bitfold {
namespace {

/// Pairs of slots start at a sector of a GPU's memory.
constexpr std::size_t kAlignment = 32;

std::size_t aligned(std::size_t bytes) { return divide_up(bytes, kAlignment) * kAlignment; }

/// An eighth full, about one search in a hundred goes past its pair. Large tables and those of a sample, in
/// which nothing is looked up, settle for half full.
std::uint32_t slots_for(std::uint32_t entry_count, bool is_sample) {
  const std::uint32_t entries = std::bit_ceil(entry_count);
  return std::max(2 * entries, is_sample ? 0 : std::min(8 * entries, 1U << 22));
}

}  // namespace

void Dictionaries::add(std::uint32_t array, std::uint64_t first_value, const Segment& segment,
                       std::uint32_t most_entries, std::uint32_t stride) {
  static const std::uint32_t seed = std::random_device()();
  const DictionaryJob& job =
      jobs_.emplace_back(DictionaryJob{array, first_value, segment.value_count / stride, stride, most_entries,
                                       slots_for(most_entries, stride > 1), seed, slot_bytes_, key_count_,
                                       entry_bytes_, segment.type, segment.is_nullable});
  slot_bytes_ += aligned((job.slot_count + 1) * (has_wide_words(job.type) ? sizeof(Slot<std::uint64_t>)
                                                                          : sizeof(Slot<std::uint32_t>)));
  key_count_ += most_entries;
  // A table with no entries still has a first value to load.
  entry_bytes_ += aligned(std::max(most_entries, 1U) * type_bytes(job.type));
}

std::size_t Dictionaries::zeroed_bytes() const {
  return jobs_.empty() ? 0 : aligned(sizeof(Tally) * jobs_.size()) + kAlignment + slot_bytes_;
}

std::size_t Dictionaries::space_bytes() const {
  return zeroed_bytes() + 2 * sizeof(std::uint64_t) * key_count_ + entry_bytes_ +
         DictionarySpace::kSortRoomBytes;
}

DictionarySpace Dictionaries::space_in(std::byte* memory) const {
  if (jobs_.empty()) return {};
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  auto* keys = reinterpret_cast<std::uint64_t*>(memory + zeroed_bytes());
  return {reinterpret_cast<Tally*>(memory),
          memory + (aligned(address + sizeof(Tally) * jobs_.size()) - address),
          keys,
          keys + key_count_,
          reinterpret_cast<std::byte*>(keys + 2 * key_count_),
          memory + space_bytes() - DictionarySpace::kSortRoomBytes};
}

}  // namespace bitfold

// The codes of a small dictionary in a form that fits shared memory: a perfect hash, with no keys.
//
// A word's hash names a bucket, and the bucket a multiplier that sends its words to slots that no other
// takes. A look-up is two small loads with no branch, where the hash table in global memory takes ten times
// as long.
#pragma once

#include "cuda/blocks.cuh"

namespace bitfold::cuda {

struct CodeIndex {
  static constexpr unsigned kMostTries = 256;
  std::byte* data;  ///< A code of 16 bits for each slot, and then a byte for each bucket.
  unsigned bucket_count;

  [[nodiscard]] BITFOLD_DEVICE unsigned slot_count() const { return kIndexSlotsPerBucket * bucket_count; }
  [[nodiscard]] BITFOLD_DEVICE std::uint16_t* codes() const { return reinterpret_cast<std::uint16_t*>(data); }
  [[nodiscard]] BITFOLD_DEVICE std::uint8_t* tries() const {
    return reinterpret_cast<std::uint8_t*>(codes() + slot_count());
  }

  [[nodiscard]] BITFOLD_DEVICE unsigned bucket_of(std::uint32_t hash) const {
    return hash >> (32 - lowest_one(bucket_count));
  }
  [[nodiscard]] BITFOLD_DEVICE unsigned slot_of(std::uint32_t hash, unsigned attempt) const {
    return hash * (attempt * 0x632BE59AU + 0x85EBCA6BU) >> (32 - lowest_one(slot_count()));
  }

  template <class Word>
  [[nodiscard]] BITFOLD_DEVICE Word code_of(Word word) const {
    const std::uint32_t hash = scatter(word);
    return codes()[slot_of(hash, tries()[bucket_of(hash)])];
  }
};

inline constexpr unsigned kIndexThreads = 512;

struct IndexWorkshop {
  std::uint32_t takers[kIndexSlotsPerBucket * kSmallDictionaryEntries];  ///< A code plus 1.
  std::uint32_t failures[kSmallDictionaryEntries];
};

/// By a whole block. All buckets try a multiplier at once, and those that meet a taken slot try the next.
/// False where none will do, as for two 64-bit words with one hash.
template <class HashOf>
BITFOLD_DEVICE bool build_index(CodeIndex index, std::uint32_t entry_count, HashOf hash_of) {
  constexpr unsigned kEach = kSmallDictionaryEntries / kIndexThreads;
  auto& [takers, failures] = shared_memory<IndexWorkshop>();
  const auto code_of = [](unsigned i) { return threadIdx.x + i * kIndexThreads; };
  for (unsigned i = threadIdx.x; i < index.slot_count(); i += kIndexThreads) takers[i] = 0;
  for (unsigned i = threadIdx.x; i < index.bucket_count; i += kIndexThreads) failures[i] = 0;
  std::uint32_t hashes[kEach] = {};
  std::uint32_t homeless = 0;
  BITFOLD_UNROLL
  for (unsigned i = 0; i < kEach; ++i) {
    if (code_of(i) >= entry_count) break;
    hashes[i] = hash_of(code_of(i));
    homeless |= 1U << i;
  }
  for (unsigned attempt = 0; any_in_block(homeless != 0); ++attempt) {
    if (attempt == CodeIndex::kMostTries) return false;
    std::uint32_t claimed = 0;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kEach; ++i) {
      if ((homeless >> i & 1) == 0) continue;
      if (claim_atomically(takers[index.slot_of(hashes[i], attempt)], code_of(i) + 1) == 0) {
        claimed |= 1U << i;
      } else {
        atomicMax(&failures[index.bucket_of(hashes[i])], attempt + 1);
      }
    }
    sync_block();
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kEach; ++i) {
      if ((claimed >> i & 1) == 0) continue;
      if (failures[index.bucket_of(hashes[i])] > attempt) {
        takers[index.slot_of(hashes[i], attempt)] = 0;
      } else {
        homeless &= ~(1U << i);
      }
    }
  }
  for (unsigned i = threadIdx.x; i < index.slot_count(); i += kIndexThreads)
    index.codes()[i] = static_cast<std::uint16_t>(greater(takers[i], 1U) - 1);
  for (unsigned i = threadIdx.x; i < index.bucket_count; i += kIndexThreads)
    index.tries()[i] = static_cast<std::uint8_t>(failures[i]);
  return true;
}

}  // namespace bitfold::cuda

// The kernel that finds the distinct values of segments, for their dictionaries.
#pragma once

#include "cuda/blocks.cuh"

namespace bitfold::cuda {

inline constexpr unsigned kGatherThreads = 512;
/// A block meets each distinct value once for the first time, and this many make that rare.
inline constexpr std::uint32_t kChunkValues = 1 << 18;
inline constexpr unsigned kSeenBytes = 96 << 10;

struct GatherArguments {
  const DictionaryJob* jobs;
  Owners chunk_owners;
  /// Block b takes chunk b times this, modulo the number of both, with which it shares no factor.
  std::uint32_t chunk_step;
  std::uint32_t chunk_count;
  Items<CompressItem> arrays;
  DictionarySpace space;
};

template <class Word>
BITFOLD_DEVICE Word word_at(const void* values, Type type, std::uint64_t place) {
  Word word = 0;
  with_storage<Word>(type, [&](auto element) {
    word = widened<Word>(__ldg(static_cast<const decltype(element)*>(values) + place));
  });
  return word;
}

/// The words that a block has met, in shared memory. It never has room for 0.
template <class Word>
struct SeenWords {
  static constexpr unsigned kCount = kSeenBytes / sizeof(Word);
  static constexpr unsigned kHomeWords = 4;
  static constexpr unsigned kMostProbes = 3 * kHomeWords;
  alignas(16) Word words[kCount];
  std::uint32_t count;

  BITFOLD_DEVICE static unsigned home_of(Word word) {
    return kHomeWords * multiply_high(scatter(word), kCount / kHomeWords);
  }

  /// True for nearly all that it has, with no branch.
  BITFOLD_DEVICE bool has_at_home(Word word) const {
    const auto* pairs = reinterpret_cast<const std::uint64_t*>(words + home_of(word));
    std::uint64_t home[kHomeWords * sizeof(Word) / 8];
    BITFOLD_UNROLL
    for (unsigned i = 0; i < std::size(home); i += 2) peek_shared(pairs + i, home[i], home[i + 1]);
    bool is_there = false;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kHomeWords; ++i)
      is_there =
          either(is_there, static_cast<Word>(home[i * sizeof(Word) / 8] >> i * kBitsOf<Word> % 64) == word);
    return is_there;
  }

  /// False if there is no room near its place.
  BITFOLD_DEVICE bool add(Word word) {
    unsigned i = home_of(word);
    BITFOLD_NO_UNROLL
    for (unsigned probes = 0; probes < kMostProbes; ++probes, i = (i + 1) % kCount) {
      const Word seen = claim_atomically(words[i], word);
      if (seen == 0) add_atomically(count, 1);
      if (seen == word || seen == 0) return true;
    }
    return false;
  }
};

/// One thread's part in gathering a chunk, a batch at a time. A quick look drops the values that are known,
/// and the rest are loaded again. What the block has room for waits until its end, since each trip to the
/// hash table takes a microsecond.
template <class Word>
class Gatherer {
 public:
  static constexpr unsigned kBatch = 64 / sizeof(Word);

  BITFOLD_DEVICE Gatherer(const GatherArguments& arguments, std::uint32_t number)
      : job_(arguments.jobs[number]),
        values_(arguments.arrays[job_.array].array),
        validity_(job_.is_nullable ? arguments.arrays[job_.array].validity : Validity{}),
        maker_(job_, number, arguments.space),
        is_filtered_(job_.stride == 1 && job_.most_entries <= 2 * Seen::kCount) {}

  BITFOLD_DEVICE void run(std::uint32_t first) {
    if (!is_aligned(values_, job_.type) || any_in_block(threadIdx.x == 0 && maker_.has_overflowed())) return;
    if (is_filtered_) {
      for (unsigned i = threadIdx.x; i < Seen::kCount; i += kGatherThreads) seen().words[i] = 0;
      if (threadIdx.x == 0) seen().count = 0;
    }
    sync_block();
    const std::uint32_t end = lesser(first + kChunkValues, job_.value_count);
    bool has_room = true;
    // Lanes that left this loop apart would never meet again.
    BITFOLD_NO_UNROLL
    for (std::uint32_t start = first; start < end && Warp::vote(!has_room) == 0;
         start += kBatch * kGatherThreads) {
      const std::uint32_t at = start + threadIdx.x;
      const unsigned count = lesser(divide_up(greater(end, at) - at, kGatherThreads), unsigned{kBatch});
      const bool is_whole = end - start >= kBatch * kGatherThreads;
      const std::uint32_t unknown = is_filtered_ && is_whole ? unknown_in_batch(at) : low_ones(count);
      if (unknown != 0) has_room = take(at, unknown);
    }
    if (any_in_block(!has_room)) {
      if (threadIdx.x == 0) maker_.give_up();
    } else if (is_filtered_ && !maker_.has_overflowed()) {
      pass_on();
    }
  }

 private:
  using Seen = SeenWords<Word>;

  BITFOLD_DEVICE static Seen& seen() { return shared_memory<Seen>(); }

  [[nodiscard]] BITFOLD_DEVICE std::uint32_t unknown_in_batch(std::uint32_t at) const {
    Word words[kBatch];
    with_storage<Word>(job_.type, [&](auto element) {
      const auto* batch = static_cast<const decltype(element)*>(values_) + job_.first_value + at;
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kBatch; ++i) words[i] = widened<Word>(__ldg(batch + i * kGatherThreads));
    });
    std::uint32_t known = 0;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kBatch; ++i) {
      const bool is_at_home = seen().has_at_home(words[i]);
      known |= std::uint32_t{words[i] == 0 ? has_zero_ : is_at_home} << i;
    }
    return ~known & low_ones(kBatch);
  }

  /// False if there are too many distinct values.
  BITFOLD_DEVICE bool take(std::uint32_t at, std::uint32_t unknown) {
    if (is_filtered_ && load_atomically(seen().count) > job_.most_entries) return false;
    for (bool is_first = true; unknown != 0; unknown &= unknown - 1) {
      const std::uint64_t place = job_.place(at + lowest_one(unknown) * kGatherThreads);
      if (!is_valid(validity_, place)) continue;
      const Word word = word_at<Word>(values_, job_.type, place);
      has_zero_ |= word == 0;
      if (word != 0 && is_filtered_ && seen().add(word)) continue;
      if (is_first && maker_.has_overflowed()) return false;
      is_first = false;
      maker_.insert(word);
    }
    return true;
  }

  /// Most places are empty, so a lane first finds those that are not, and all then insert side by side.
  BITFOLD_DEVICE void pass_on() const {
    constexpr unsigned kPartWords = kSeenBytes / sizeof(std::uint64_t) / kGatherThreads;
    BITFOLD_NO_UNROLL
    for (unsigned part = threadIdx.x; part < Seen::kCount; part += kPartWords * kGatherThreads) {
      const Word* words = seen().words + part;
      std::uint32_t taken = 0;
      for (unsigned i = 0; i < kPartWords; ++i) taken |= std::uint32_t{words[i * kGatherThreads] != 0} << i;
      for (; taken != 0; taken &= taken - 1) maker_.insert(words[lowest_one(taken) * kGatherThreads]);
    }
  }

  DictionaryJob job_;
  const void* values_;
  Validity validity_;
  DictionaryMaker<Word> maker_;
  bool is_filtered_;
  bool has_zero_ = false;
};

template <class Word>
__global__ void __launch_bounds__(kGatherThreads, 2)
    gather_values(const __grid_constant__ GatherArguments arguments) {
  const auto chunk =
      static_cast<std::uint32_t>(std::uint64_t{blockIdx.x} * arguments.chunk_step % arguments.chunk_count);
  const std::uint32_t number = owner_of(arguments.chunk_owners, chunk);
  Gatherer<Word>(arguments, number).run((chunk - arguments.chunk_owners.firsts[number]) * kChunkValues);
}

}  // namespace bitfold::cuda

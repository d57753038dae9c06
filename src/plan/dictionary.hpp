// Making a segment's dictionary: a hash table gathers the distinct values, they are sorted, and each one's
// rank becomes its code. Sorting makes the result the same however threads raced to fill the table.
#pragma once

#include "bitfold/engine/nulls.hpp"
#include "format/order.hpp"
#include "format/segments.hpp"

namespace bitfold {

template <class Word>
BITFOLD_FN std::uint32_t scatter(Word word, std::uint32_t seed = 0) {
  constexpr auto kOdd = static_cast<Word>(0x9E3779B97F4A7C15U >> (64 - kBitsOf<Word>)) | 1;
  word = word * kOdd + (Word{seed} << (kBitsOf<Word> - 32) | seed);
  word ^= word >> (kBitsOf<Word> / 2);
  return static_cast<std::uint32_t>(word * kOdd >> (kBitsOf<Word> - 32));
}

/// A key of 0 marks a free slot, so the word 0 has one of its own, after all others.
template <class Word>
struct Slot {
  Word key;
  Word code;
};

/// Probing starts at a pair of slots, which one load brings, and nearly always ends there.
template <class Word>
struct alignas(16) SlotPair {
  Slot<Word> first, second;
};

template <class Word>
BITFOLD_FN SlotPair<Word> load_pair(const Slot<Word>* first) {
#ifdef __CUDA_ARCH__
  const auto* quads = reinterpret_cast<const uint4*>(first);
  if constexpr (sizeof(Word) == 4) {
    return bits_as<SlotPair<Word>>(__ldg(quads));
  } else {
    return {bits_as<Slot<Word>>(__ldg(quads)), bits_as<Slot<Word>>(__ldg(quads + 1))};
  }
#else
  return {first[0], first[1]};
#endif
}

/// A finished hash table.
struct CodeBook {
  const void* slots = nullptr;
  std::uint32_t slot_count = 0;
  std::uint32_t seed = 0;
  std::uint32_t entry_count = 0;  ///< 0 for no dictionary.

  template <class Word>
  [[nodiscard]] BITFOLD_FN std::uint32_t home(Word word) const {
    return 2 * multiply_high(scatter(word, seed), slot_count / 2);
  }

  /// The slot that has this key, or the free one where the search for it ends.
  template <class Word>
  [[nodiscard]] BITFOLD_FN std::uint32_t find(Word word) const {
    const auto* all = static_cast<const Slot<Word>*>(slots);
    std::uint32_t i = home(word);
    BITFOLD_NO_UNROLL
    while (all[i].key != word && all[i].key != 0) i = (i + 1) & (slot_count - 1);
    return i;
  }

  /// Replaces words by their codes. One that has none, as under a null, becomes 0.
  template <class Tile>
  BITFOLD_FN void encode(Tile& tile) const {
    using Word = typename Tile::Word;
    const CodeBook book = *this;
    const auto* all = static_cast<const Slot<Word>*>(slots);
    // The first pass has no loop, so that the loads of many words are under way together.
    const auto missed = tile.where([all, book, code_of_zero = all[slot_count].code](Word& word) {
      const auto [first, second] = load_pair(all + book.home(word));
      const bool is_found = either(word == 0, either(first.key == word, second.key == word));
      const Word code = word == 0 ? code_of_zero : first.key == word ? first.code : second.code;
      word = is_found ? code : word;
      return !is_found;
    });
    if (Masks<Tile>::any(missed))
      tile.map_where(missed, [all, book](Word word) { return all[book.find(word)].code; });
  }
};

/// How a dictionary stands while it is made.
struct Tally {
  std::uint32_t found;  ///< Distinct values. It stops soon after it passes the most that are wanted.
  std::uint32_t has_zero;
};

/// One dictionary to make. Members that end in `_at` are offsets in the space of all.
struct DictionaryJob {
  std::uint32_t array = 0;
  std::uint64_t first_value = 0;  ///< Of the segment, in its array.
  std::uint32_t value_count = 0;  ///< To look at: one in each `stride`.
  std::uint32_t stride = 1;
  std::uint32_t most_entries = 0;
  std::uint32_t slot_count = 0;
  std::uint32_t seed = 0;  ///< Random, so that no values can be made to collide. It changes no code.
  std::uint64_t slots_at = 0;
  std::uint64_t first_key = 0;
  std::uint64_t entries_at = 0;
  Type type = Type::u8;
  bool is_nullable = false;

  [[nodiscard]] BITFOLD_FN std::uint32_t entry_count(const Tally& tally) const {
    return tally.found <= most_entries ? tally.found : 0;
  }
  [[nodiscard]] BITFOLD_FN std::uint64_t place(std::uint32_t i) const {
    return first_value + (stride == 1 ? i : i * stride + multiply_high(scatter(i), stride));
  }
};

/// Where the parts of a set of dictionaries lie. Tallies and slots must be zero at the start.
struct DictionarySpace {
  /// Sorting between two buffers needs none, but CUB asks for up to its alignment.
  static constexpr std::size_t kSortRoomBytes = 1024;

  Tally* tallies = nullptr;
  std::byte* slots = nullptr;
  std::uint64_t* keys = nullptr;  ///< Values in a form that sorts as they do.
  std::uint64_t* spare_keys = nullptr;
  std::byte* entries = nullptr;  ///< The sorted values, as arrays of their type.
  std::byte* sort_room = nullptr;

  [[nodiscard]] BITFOLD_FN CodeBook book(const DictionaryJob& job, const Tally& tally) const {
    return {slots + job.slots_at, job.slot_count, job.seed, job.entry_count(tally)};
  }
};

/// Dictionaries of one word size, which are made together.
class Dictionaries {
 public:
  void add(std::uint32_t array, std::uint64_t first_value, const Segment& segment, std::uint32_t most_entries,
           std::uint32_t stride = 1);

  [[nodiscard]] const std::vector<DictionaryJob>& jobs() const { return jobs_; }
  [[nodiscard]] std::uint64_t key_count() const { return key_count_; }
  [[nodiscard]] std::size_t zeroed_bytes() const;
  [[nodiscard]] std::size_t space_bytes() const;
  /// `memory` is aligned to 8 bytes.
  [[nodiscard]] DictionarySpace space_in(std::byte* memory) const;

 private:
  std::vector<DictionaryJob> jobs_;
  std::uint64_t slot_bytes_ = 0;
  std::uint64_t key_count_ = 0;
  std::uint64_t entry_bytes_ = 0;
};

/// The two steps that any number of threads share, before and after sorting the keys.
template <class Word>
class DictionaryMaker {
 public:
  BITFOLD_FN DictionaryMaker(const DictionaryJob& job, std::uint32_t number, const DictionarySpace& space)
      : job_(job),
        tally_(space.tallies[number]),
        slots_(reinterpret_cast<Slot<Word>*>(space.slots + job.slots_at)),
        keys_(space.keys + job.first_key),
        entries_(space.entries + job.entries_at) {}

  [[nodiscard]] BITFOLD_FN bool has_overflowed() const {
    return load_atomically(tally_.found) > job_.most_entries;
  }

  /// For one thread of a caller that has itself seen too many.
  BITFOLD_FN void give_up() const { add_atomically(tally_.found, job_.most_entries + 1); }

  BITFOLD_FN void insert(Word word) const {
    if (word == 0) {
      if (load_atomically(tally_.has_zero) == 0 && claim_atomically(tally_.has_zero, 1U) == 0) list(word);
      return;
    }
    // Threads that race past the limit can fill every slot.
    constexpr unsigned kProbesBetweenLooks = 16;
    std::uint32_t i = book().home(word);
    BITFOLD_NO_UNROLL
    for (unsigned probes = 1; probes % kProbesBetweenLooks != 0 || !has_overflowed(); ++probes) {
      Word key = load_atomically(slots_[i].key);
      if (key == 0) key = claim_atomically(slots_[i].key, word);
      if (key == 0) return list(word);
      if (key == word) return;
      i = (i + 1) & (job_.slot_count - 1);
    }
  }

  BITFOLD_FN void give_code(std::uint32_t rank) const {
    Word word = Order<Word>(job_.type).word(static_cast<Word>(keys_[rank]));
    with_storage<Word>(job_.type, [&](auto element) {
      word = widened<Word>(reinterpret_cast<decltype(element)*>(entries_)[rank] =
                               static_cast<decltype(element)>(word));
    });
    slots_[word == 0 ? job_.slot_count : book().find(word)].code = rank;
  }

 private:
  [[nodiscard]] BITFOLD_FN CodeBook book() const { return {slots_, job_.slot_count, job_.seed}; }

  BITFOLD_FN void list(Word word) const {
    const std::uint32_t i = add_atomically(tally_.found, 1);
    if (i < job_.most_entries) keys_[i] = Order<Word>(job_.type).key(word);
  }

  DictionaryJob job_;
  Tally& tally_;
  Slot<Word>* slots_;
  std::uint64_t* keys_;
  std::byte* entries_;
};

}  // namespace bitfold

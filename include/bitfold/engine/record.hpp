// A tile's coded form is a stack. Stages push as they encode, and pop in the opposite order as they decode,
// so none has to know what the others wrote.
#pragma once

#include "bitfold/engine/portable.hpp"
#include "bitfold/types.hpp"

namespace bitfold {

/// What is wrong with a record, as a bit for each `Flaw`. That of `Flaw::none` stands for all else.
using Faults = std::uint32_t;
inline constexpr Faults kBrokenPage = 1U << static_cast<unsigned>(Flaw::broken_page);

BITFOLD_FN Faults fault_unless(bool condition, Flaw flaw = Flaw::none) {
  return condition ? 0 : 1U << static_cast<unsigned>(flaw);
}

BITFOLD_FN Flaw flaw_of(Faults faults) { return static_cast<Flaw>(bit_length(faults / 2)); }

/// Holds runs of 32-bit words, and small fields that share words. Running out of room or of words sets
/// `faults()` and is otherwise harmless, so stages need no other bounds checks. The buffer must hold a raw
/// tile and `kRecordSlackWords` more, for its nulls and since unpacking loads more than it uses.
template <class Warp>
class Record {
 public:
  using Words = typename Warp::RecordWords;  ///< A pointer, or for reading something that acts as one.

  /// Opens words [begin, limit) of `buffer` for writing. Earlier words stay as they are.
  BITFOLD_FN void open_to_write(std::uint32_t* buffer, unsigned begin, unsigned limit) {
    buffer_ = buffer;
    top_ = begin;
    limit_ = limit;
    fields_ = kNoMoreFields;
    faults_ = 0;
  }

  /// From now on there is never room to write in, and yet sizes come out right.
  BITFOLD_FN void only_count() { only_counts_ = true; }
  [[nodiscard]] BITFOLD_FN bool only_counts() const { return only_counts_; }

  BITFOLD_FN void finish_writing() { push_word(fields_); }

  /// Room for `count` words, or null.
  BITFOLD_FN std::uint32_t* push(unsigned count) {
    // No branch: nvcc would join it with a caller's on the lane, and then think that lanes differ in `top_`.
    const unsigned begin = top_;
    const bool fits = require(begin + count <= limit_);
    top_ = fits ? begin + count : begin;
    return fits && !only_counts_ ? buffer_ + begin : nullptr;
  }

  /// Room for `count` bits, zeroed for `put_bits`, or null. At most 1024.
  BITFOLD_FN std::uint32_t* push_bits(unsigned count) {
    const unsigned word_count = divide_up(count, 32);
    std::uint32_t* words = push(word_count);
    if (words == nullptr) return nullptr;
    Warp::each([&](unsigned lane) {
      if (lane < word_count) words[lane] = 0;
    });
    Warp::sync();
    return words;
  }

  template <class Word>
  BITFOLD_FN void push_word(Word word) {
    if (std::uint32_t* out = push(sizeof(Word) / 4)) Warp::once([&] { store_word(out, word); });
  }

  /// `value` must fit in `bits`, 1 to 30.
  BITFOLD_FN void push_field(std::uint32_t value, unsigned bits) {
    if (BITFOLD_RARELY(fields_ >> (32 - bits) != 0)) {
      push_word(fields_);
      fields_ = kMoreFieldsBelow;
    }
    fields_ = fields_ << bits | value;
  }

  /// A word that is often small as a signed number, and then takes a field only.
  template <class Word>
  BITFOLD_FN void push_number(Word number) {
    const Word biased = number + kShortNumberBias;
    const bool is_short = biased >> kShortNumberBits == 0;
    if (is_short) {
      push_field(static_cast<std::uint32_t>(biased), kShortNumberBits);
    } else {
      push_word(number);
    }
    push_field(is_short, 1);
  }

  /// Opens the first `size` words of `buffer` for reading.
  BITFOLD_FN void open_to_read(Words buffer, unsigned size) {
    buffer_ = buffer;
    top_ = size;
    faults_ = 0;
    fields_ = pop_word<std::uint32_t>();
  }

  /// Takes `buffer` as empty, for a tile that needs it only as scratch.
  BITFOLD_FN void open_empty(Words buffer) {
    buffer_ = buffer;
    top_ = 0;
  }

  /// Words [0, top()) are then not this record's.
  BITFOLD_FN void finish_reading() { require(fields_ == kNoMoreFields); }

  /// The top `count` words, which last until the tile's next operation returns. If the record is too short
  /// they are whatever the buffer starts with, so `count` must not be more than a tile's own size.
  BITFOLD_FN Words pop(unsigned count) {
    require(count <= top_);
    top_ -= lesser(count, top_);
    return buffer_ + top_;
  }

  BITFOLD_FN Words pop_bits(unsigned count) { return pop(divide_up(count, 32)); }

  template <class Word>
  BITFOLD_FN Word pop_word() {
    return load_word<Word>(pop(sizeof(Word) / 4));
  }

  BITFOLD_FN std::uint32_t pop_field(unsigned bits) {
    const std::uint32_t value = fields_ & low_ones(bits);
    fields_ >>= bits;
    if (fields_ == kMoreFieldsBelow) fields_ = pop_word<std::uint32_t>();
    return value;
  }

  template <class Word>
  BITFOLD_FN Word pop_number() {
    return pop_field(1) != 0 ? Word{pop_field(kShortNumberBits)} - kShortNumberBias : pop_word<Word>();
  }

  /// Marks the record as damaged unless `condition` holds, and returns `condition`.
  BITFOLD_FN bool require(bool condition, Flaw flaw = Flaw::none) {
    faults_ |= fault_unless(condition, flaw);
    return condition;
  }

  [[nodiscard]] BITFOLD_FN Faults faults() const { return faults_; }
  [[nodiscard]] BITFOLD_FN std::uint32_t* buffer() const { return buffer_; }
  [[nodiscard]] BITFOLD_FN unsigned top() const { return top_; }
  /// How many more words can be written.
  [[nodiscard]] BITFOLD_FN unsigned room() const { return only_counts_ ? 0 : limit_ - top_; }
  /// Words of the buffer from here on hold nothing that is needed.
  [[nodiscard]] BITFOLD_FN unsigned kept_words() const { return only_counts_ ? 0 : top_; }

  /// ORs `value` into zeroed `words` at `bit`. Lanes may share a word.
  BITFOLD_FN static void put_bits(std::uint32_t* words, unsigned bit, std::uint32_t value) {
    Warp::or_into(words[bit / 32], value << bit % 32);
    if (const std::uint32_t rest = shifted_out(value, bit)) Warp::or_into(words[bit / 32 + 1], rest);
  }

  template <class In>
  BITFOLD_FN static std::uint32_t get_bits(In words, unsigned bit, unsigned count) {
    return funnel_right(words[bit / 32], words[bit / 32 + 1], bit) & low_ones(count);
  }

  /// The same for up to all the bits of a `Word`.
  template <class Word, class In>
  BITFOLD_FN static Word get_word(In words, unsigned bit, unsigned count) {
#ifndef __CUDA_ARCH__
    if constexpr (std::is_pointer_v<In>) {
      if (sizeof(Word) == 4 || count <= kMostFieldBits)
        return static_cast<Word>(bits_from(words, bit) & ((std::uint64_t{1} << count) - 1));
    }
#endif
    const Word low = get_bits(words, bit, lesser(count, 32U));
    if constexpr (sizeof(Word) == 8) {
      // One more load from a buffer is cheaper than a branch.
      if (std::is_pointer_v<In> || count > 32)
        return Word{get_bits(words + 1, bit, greater(count, 32U) - 32)} << 32 | low;
    }
    return low;
  }

  // Records are aligned to 4 bytes only, so a 64-bit word moves as two halves.
  template <class Word>
  BITFOLD_FN static void store_word(std::uint32_t* out, Word word) {
    out[0] = static_cast<std::uint32_t>(word);
    if constexpr (sizeof(Word) == 8) out[1] = static_cast<std::uint32_t>(word >> 32);
  }

  template <class Word, class In>
  BITFOLD_FN static Word load_word(In in) {
    if constexpr (sizeof(Word) == 8) return Word{in[1]} << 32 | in[0];
    return in[0];
  }

 private:
  // Fields are shifted in from below, behind one of these marks.
  static constexpr std::uint32_t kMoreFieldsBelow = 1;
  static constexpr std::uint32_t kNoMoreFields = 2;

  /// With this, all the fields of `quantize | lorenzo | groups` share one word.
  static constexpr unsigned kShortNumberBits = 15;
  static constexpr std::uint32_t kShortNumberBias = 1U << (kShortNumberBits - 1);

  Words buffer_{};
  unsigned top_ = 0;
  unsigned limit_ = 0;
  std::uint32_t fields_ = kNoMoreFields;
  Faults faults_ = 0;
  bool only_counts_ = false;
};

inline constexpr unsigned kRecordSlackWords = 76;

}  // namespace bitfold

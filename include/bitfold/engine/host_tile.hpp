// A tile in a CPU's first cache, in canonical order, with the operations that are plain loops;
// engine/tile.hpp has their contract. Users' stages run on it as it is, and the built-in ones on a class that
// adds the rest.
#pragma once

#include <algorithm>
#include <utility>

#include "bitfold/engine/masks.hpp"
#include "bitfold/engine/serial_warp.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

struct HostWarp : SerialWarp {};

/// A CPU would often mispredict whether bits spill into the next word. A record's slack is safe to touch.
template <>
BITFOLD_FN void Record<HostWarp>::put_bits(std::uint32_t* words, unsigned bit, std::uint32_t value) {
  words[bit / 32] |= value << bit % 32;
  words[bit / 32 + 1] |= shifted_out(value, bit);
}

template <class Word>
class HostTile : public TileState<Word, HostWarp> {
  using State = TileState<Word, HostWarp>;

 public:
  using Mask = typename State::Mask;
  using State::extent;
  using State::record;
  using State::shape;

  [[nodiscard]] BITFOLD_FN bool is_constant() const {
    if (words_[0] != words_[kTileValues - 1] || words_[0] != words_[kTileValues / 2 + 1]) return false;
    Word differences = 0;
    for (const Word word : words_) differences |= word ^ words_[0];
    return differences == 0;
  }

  BITFOLD_FN void set(Word value) { std::fill_n(words_, kTileValues, value); }

  template <class F>
  BITFOLD_FN void map(F f) {
    BITFOLD_HOST_PRAGMA("GCC unroll 4")
    for (Word& word : words_) word = f(word);
  }

  template <class F, class Op>
  BITFOLD_FN auto fold(F f, Op op) {
    return fold_rows(*this, f, op);
  }

  template <class F>
  BITFOLD_FN void each_place(unsigned count, F f) {
    for (unsigned place = 0; place < count; ++place) f(words_[place], place);
  }

  template <class Predicate>
  [[nodiscard]] BITFOLD_FN Mask where_next(Predicate predicate) const {
    constexpr unsigned kLastRow = kRows - 1;
    const auto holds = [&](std::size_t place) -> bool { return predicate(words_[place], words_[place + 1]); };
    Mask ends = where_in_rows(kLastRow, holds);
    for (unsigned lane = 0; lane < kLanes - 1; ++lane)
      ends[lane] |= std::uint32_t{holds(kLastRow * kLanes + lane)} << kLastRow;
    return ends;
  }

  BITFOLD_FN void keep(const Mask& mask) {
    const Mask bitmap = Masks<HostTile>::transposed(mask);
    Word* out = words_;
    for (std::size_t row = 0; row < kRows; ++row) {
      const std::uint32_t lanes = bitmap[row];
      if (lanes == 0) continue;
      BITFOLD_HOST_PRAGMA("GCC unroll 32")
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        *out = words_[row * kLanes + lane];
        out += lanes >> lane & 1;
      }
    }
    std::fill(out, words_ + kTileValues, words_[0]);
  }

  /// From the back, so that no word is overwritten before its last use.
  BITFOLD_FN void spread(const Mask& ends) {
    const Mask bitmap = Masks<HostTile>::transposed(ends);
    std::size_t rank = HostWarp::sum(Masks<HostTile>::counts(ends));
    for (std::size_t row = kRows; row-- > 0;) {
      Word* out = words_ + row * kLanes;
      if (bitmap[row] == 0) {
        std::fill_n(out, kLanes, Word{words_[rank]});
        continue;
      }
      BITFOLD_HOST_PRAGMA("GCC unroll 32")
      for (int lane = kLanes - 1; lane >= 0; --lane) out[lane] = words_[rank -= bitmap[row] >> lane & 1];
    }
  }

  [[nodiscard]] BITFOLD_FN Mask named_places() const {
    Mask named{};
    for (unsigned i = 0; i < extent.x; ++i)
      named[(words_[i] - 1) % kLanes] |= 1U << (words_[i] - 1) / kLanes % kRows;
    return named;
  }

  template <class Predicate>
  [[nodiscard]] BITFOLD_FN bool all(Predicate predicate) {
    // A row at a time, so that no vector waits for the last.
    const auto failures = fold([predicate](Word word) { return predicate(word) ? 0 : ~Word{0}; }, BitOr{});
    Word any = 0;
    for (const Word failure : failures) any |= failure;
    return any == 0;
  }

  template <class F, class Predicate>
  BITFOLD_FN Mask map_unless(F f, Predicate predicate) {
    return where_in_rows(kRows, [this, f, predicate](std::size_t place) {
      Word& word = words_[place];
      const bool is_kept = predicate(word);
      const Word mapped = f(word);
      word = is_kept ? word : mapped;
      return is_kept;
    });
  }

  template <class Predicate>
  BITFOLD_FN Mask where(Predicate predicate) {
    if constexpr (std::is_invocable_v<Predicate, Word>) {
      return where_in_rows(kRows, [&](std::size_t place) -> bool { return predicate(words_[place]); });
    } else {
      // One that changes words, as a dictionary's does, may stay scalar. Alone in a loop it needs no branch.
      Word holds[kTileValues];
      for (unsigned place = 0; place < kTileValues; ++place) holds[place] = predicate(words_[place]) ? 1 : 0;
      return where_in_rows(kRows, [&](std::size_t place) { return holds[place] != 0; });
    }
  }

  template <class F>
  BITFOLD_FN void map_where(const Mask& mask, F f) {
    for_each_row_of(mask, [&](Word* words, unsigned, auto blend) {
      for (unsigned lane = 0; lane < kLanes; ++lane) words[lane] = blend(lane, f(words[lane]), words[lane]);
    });
  }

  [[nodiscard]] BITFOLD_FN Word first_of(const Mask& mask) const {
    const unsigned lane = lowest_one(HostWarp::ballot([&](unsigned i) { return mask[i] != 0; }));
    return words_[lowest_one(mask[lane]) * kLanes + lane];
  }

  BITFOLD_FN void fill(Mask mask, Word start) {
    if (shape.is_line()) {
      for_each_row_of(mask, [&](Word* words, unsigned row, auto) {
        Word last = row == 0 ? start : words[-1];
        for (unsigned lane = 0; lane < kLanes; ++lane)
          words[lane] = last = (mask[lane] >> row & 1) != 0 ? last : words[lane];
      });
      return;
    }
    const unsigned line_rows = shape.sides().x / kLanes;
    for (unsigned first = 0; first < line_rows; ++first) {
      // Read back from the tile, each line would wait for the last one's stores.
      std::array<Word, kLanes> above;
      above.fill(start);
      for (unsigned row = first; row < kRows; row += line_rows) {
        HostWarp::each_apart([&](unsigned lane) {
          const Word word = at(row, lane);
          at(row, lane) = above[lane] = word ^ ((word ^ above[lane]) & (Word{0} - (mask[lane] >> row & 1)));
        });
      }
    }
  }

  BITFOLD_FN void list(const Mask& mask, const Mask& start, unsigned count) {
    if (std::uint32_t* out = record.push(count * kWordSize)) {
      for_each_listed(mask, start, out,
                      [](Word word, std::uint32_t* at) { Record<HostWarp>::store_word(at, word); });
    }
  }

  BITFOLD_FN void unlist(const Mask& mask, const Mask& start, unsigned count) {
    for_each_listed(mask, start, record.pop(count * kWordSize), [](Word& word, const std::uint32_t* at) {
      word = Record<HostWarp>::load_word<Word>(at);
    });
  }

  template <class Source>
  [[nodiscard]] BITFOLD_FN auto gather(Source source) const {
    std::array<std::array<Word, kLanes>, kRows> rows;
    for (unsigned i = 0; i < kTileValues; ++i) {
      const unsigned place = source(i / kLanes, i % kLanes);
      rows[i / kLanes][i % kLanes] = place < kTileValues ? words_[place] : 0;
    }
    return rows;
  }

  BITFOLD_FN void arrange_by_rows() {}
  BITFOLD_FN void discard() {}
  [[nodiscard]] BITFOLD_FN Word first() const { return words_[0]; }
  BITFOLD_FN Word& at(unsigned row, std::size_t lane) { return words_[std::size_t{row} * kLanes + lane]; }

  BITFOLD_FN Word exchange_first(Word value) { return std::exchange(words_[0], value); }

 protected:
  alignas(64) Word words_[kTileValues];

 private:
  static constexpr unsigned kWordSize = sizeof(Word) / 4;

  /// The places of the first rows for which `holds_at(place)`.
  template <class Predicate>
  BITFOLD_FN static Mask where_in_rows(unsigned row_count, Predicate holds_at) {
    std::array<Word, kLanes> rows{};
    Word bit = 1;
    for (std::size_t row = 0; row < row_count; ++row, bit *= 2)
      HostWarp::each_apart(
          [&](std::size_t lane) { rows[lane] |= (Word{0} - holds_at(row * kLanes + lane)) & bit; });
    return HostWarp::lanes([&](unsigned lane) { return static_cast<std::uint32_t>(rows[lane]); });
  }

  /// Calls f(its words, row, blend) for each row that the mask touches. blend(lane, a, b) is a in the mask.
  template <class F>
  BITFOLD_FN void for_each_row_of(const Mask& mask, F f) {
    std::array<Word, kLanes> lanes;
    std::uint32_t rows = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      lanes[lane] = mask[lane];
      rows |= mask[lane];
    }
    for (; rows != 0; rows &= rows - 1) {
      const unsigned row = lowest_one(rows);
      f(words_ + std::size_t{row} * kLanes, row, [&lanes, row](unsigned lane, Word a, Word b) {
        return b ^ ((a ^ b) & (Word{0} - (lanes[lane] >> row & 1)));
      });
    }
  }

  /// A place of each lane at a time. A loop for each lane would often be mispredicted.
  template <class Cursor, class F>
  BITFOLD_FN void for_each_listed(Mask mask, const Mask& start, Cursor at, F f) {
    for (;; at += kWordSize) {
      const std::uint32_t lanes = HostWarp::ballot([&](unsigned lane) { return mask[lane] != 0; });
      if (lanes == 0) return;
      HostWarp::each_of(lanes, [&](unsigned lane) {
        f(words_[lowest_one(mask[lane]) * kLanes + lane], at + start[lane] * kWordSize);
      });
      HostWarp::each([&](unsigned lane) { mask[lane] &= mask[lane] - 1; });
    }
  }
};

}  // namespace bitfold

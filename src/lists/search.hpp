// Match-count search. A team, which is a block of a GPU or one thread of a CPU, takes a query and goes
// through the ids in rising windows. For each it decodes the tiles that reach into it, counts in a table that
// shared memory holds, and moves what could be among the best to a short list. Where ids lie close the table
// has a counter for each; where they lie far apart it is a hash table, and the window grows and shrinks to
// keep that half full.
//
// A team has `warp`, `warp_count`, `thread`, `thread_count`, `sync()`, `any(bool)`, `any_in_warp(bool)`,
// `warp_total(n)`, `add` and `claim`.
#pragma once

#include "lists/tasks.hpp"

namespace bitfold::lists {

struct Search {
  const void* zones;
  const Span* terms;  ///< The lists of all queries. None is empty, or twice in one.
  const std::uint64_t* query_starts;
  std::uint64_t query_count;
  std::uint64_t least_id;
  std::uint64_t greatest_id;
  std::uint32_t k;
  bool has_duplicates;
  void* ids;
  std::uint32_t* counts;

  [[nodiscard]] BITFOLD_FN std::uint32_t shortlist_size() const {
    return greater(256U, 2U << bit_length(k - 1));
  }
  template <class Word>
  [[nodiscard]] BITFOLD_FN std::uint32_t shortlist_bytes() const {
    return shortlist_size() * (sizeof(Word) + 4);
  }
};

/// What a team's threads share, and after it the shortlist and the table.
struct alignas(16) Board {
  std::uint32_t listed;
  std::uint32_t distinct;
  std::uint32_t has_overflowed;
};

/// For up to 32 lists. Each window costs a tile of every list, and so a CPU takes more for more.
inline constexpr std::uint32_t kTableBytes = 64 << 10;
/// After the table, and of no meaning.
inline constexpr std::uint32_t kSpareBytes = 4 * kLanes;

/// The best ids so far, in no order but after `cut`.
template <class Word, class Team>
class Shortlist {
 public:
  BITFOLD_FN Shortlist(const Search& search, const Team& team, Board& board)
      : team_(team),
        board_(board),
        k_(search.k),
        capacity_(search.shortlist_size()),
        ids_(reinterpret_cast<Word*>(&board + 1)),
        counts_(reinterpret_cast<std::uint32_t*>(ids_ + capacity_)) {}

  [[nodiscard]] BITFOLD_FN std::uint32_t* end() const { return counts_ + capacity_; }
  /// That an id needs to be offered with any effect.
  [[nodiscard]] BITFOLD_FN std::uint32_t least_count(Word id) const {
    return worst_count_ + (id < worst_id_ ? 0 : 1);
  }

  /// False if it must be offered again after a `cut`.
  BITFOLD_FN bool offer(Word id, std::uint32_t count) const {
    if (count < least_count(id)) return true;
    const std::uint32_t slot = team_.add(board_.listed, 1);
    if (slot >= capacity_) return false;
    ids_[slot] = id;
    counts_[slot] = count;
    return true;
  }

  /// By all threads, after a sync. Sorts the list, keeps the best, and returns their number.
  BITFOLD_FN std::uint32_t cut() {
    const std::uint32_t listed = lesser(board_.listed, capacity_);
    const std::uint32_t padded = 1U << bit_length(greater(listed, 2U) - 1);
    for (std::uint32_t i = listed + team_.thread; i < padded; i += team_.thread_count)
      counts_[i] = ids_[i] = 0;
    team_.sync();
    for (std::uint32_t size = 2; size <= padded; size *= 2) {
      for (std::uint32_t distance = size / 2; distance > 0; distance /= 2) {
        for (std::uint32_t pair = team_.thread; pair < padded / 2; pair += team_.thread_count) {
          const std::uint32_t i = 2 * pair - (pair & (distance - 1));
          (i & size) == 0 ? order(i, i + distance) : order(i + distance, i);
        }
        team_.sync();
      }
    }
    if (listed >= k_) {
      worst_id_ = ids_[k_ - 1];
      worst_count_ = counts_[k_ - 1];
    }
    if (team_.thread == 0) board_.listed = lesser(listed, k_);
    team_.sync();
    return lesser(listed, k_);
  }

  /// The same, and ends the query.
  BITFOLD_FN void deliver(Word* ids, std::uint32_t* counts) {
    const std::uint32_t found = cut();
    for (std::uint32_t i = team_.thread; i < k_; i += team_.thread_count) {
      ids[i] = i < found ? ids_[i] : 0;
      counts[i] = i < found ? counts_[i] : 0;
    }
  }

 private:
  BITFOLD_FN void order(std::uint32_t first, std::uint32_t second) const {
    const Word id = ids_[first];
    const std::uint32_t count = counts_[first];
    if (count != counts_[second] ? count > counts_[second] : id < ids_[second]) return;
    ids_[first] = ids_[second];
    counts_[first] = counts_[second];
    ids_[second] = id;
    counts_[second] = count;
  }

  const Team& team_;
  Board& board_;
  std::uint32_t k_;
  std::uint32_t capacity_;
  Word* ids_;
  std::uint32_t* counts_;
  Word worst_id_ = 0;
  std::uint32_t worst_count_ = 0;
};

template <class Reader, class Team>
class Searcher {
  using Word = typename Reader::Word;
  using Warp = typename Reader::Warp;

 public:
  BITFOLD_FN Searcher(const Search& search, std::uint64_t query, Reader& reader, const Team& team,
                      Board& board, std::uint32_t table_bytes)
      : search_(search),
        reader_(reader),
        team_(team),
        board_(board),
        best_(search, team, board),
        query_(query),
        terms_(search.terms + search.query_starts[query]),
        term_count_(search.query_starts[query + 1] - search.query_starts[query]),
        table_(best_.end()),
        table_words_(table_bytes / 4),
        slot_bits_(bit_length(table_bytes / (sizeof(Word) + 4)) - 1),
        // A counter's top bit stays clear, for the test in `drain_counters`.
        counter_bits_log2_(term_count_ < 1 << 7    ? 3
                           : term_count_ < 1 << 15 ? 4
                                                   : 5) {}

  BITFOLD_FN void run() {
    clear_table();
    if (team_.thread == 0) board_ = {};
    const auto greatest = static_cast<Word>(search_.greatest_id);
    const float direct_width = static_cast<float>(table_words_ << (5 - counter_bits_log2_));
    const float half_full = static_cast<float>(1U << (slot_bits_ - 1));
    low_ = static_cast<Word>(search_.least_id);
    // How wide a window should be is a guess, which changes no result. Each costs a tile of every list, which
    // the plain counters are worth unless they leave many more windows than tiles.
    const auto id_count = static_cast<float>(
        1 + Warp::share_sum(term_count_, [&](std::uint64_t i) { return terms_[i].end - terms_[i].begin; }));
    float width = static_cast<float>(greatest - low_) * half_full / id_count;
    const float least_hashed = width < 16 * direct_width ? kMostWidth : 2 * direct_width;
    float step = 4;
    bool had_overflowed = false;
    for (bool is_done = term_count_ == 0; !is_done;) {
      width = lesser(width, static_cast<float>(greatest - low_));
      is_direct_ = lesser(width, kMostWidth / 2) < least_hashed;
      span_ = lesser(greatest - low_, is_direct_ ? static_cast<Word>(direct_width) - 1
                                                 : static_cast<Word>(lesser(width, kMostWidth)));
      team_.sync();
      count_window();
      team_.sync();
      const bool has_overflowed = board_.has_overflowed != 0;
      has_overflowed ? clear_table() : drain();
      team_.sync();
      // One id far from the others can make the guess wrong by many powers of two, and so steps grow.
      step = has_overflowed == had_overflowed && (has_overflowed || board_.distinct < kLanes)
                 ? lesser(2 * step, 256.0F)
                 : 4;
      had_overflowed = has_overflowed;
      const float growth =
          has_overflowed ? 1 / step : lesser(2 * step, half_full / static_cast<float>(board_.distinct + 1));
      width = growth * (static_cast<float>(span_) + 1);
      is_done = !has_overflowed && span_ == greatest - low_;
      if (!has_overflowed) low_ += span_ + 1;
      team_.sync();
      if (team_.thread == 0) board_.distinct = board_.has_overflowed = 0;
    }
    team_.sync();
    best_.deliver(static_cast<Word*>(search_.ids) + query_ * search_.k, search_.counts + query_ * search_.k);
  }

 private:
  static constexpr float kMostWidth = static_cast<float>(Word{1} << (kBitsOf<Word> - 1));
  static constexpr unsigned kMostProbes = 128;

  [[nodiscard]] BITFOLD_FN const view::Zone<Word>* zones() const {
    return static_cast<const view::Zone<Word>*>(search_.zones);
  }
  /// A key is an id's distance from the window's first, plus 1. The counts follow the keys.
  [[nodiscard]] BITFOLD_FN Word* keys() const { return reinterpret_cast<Word*>(table_); }
  [[nodiscard]] BITFOLD_FN std::uint32_t* slot_counts() const {
    return table_ + (sizeof(Word) / 4 << slot_bits_);
  }

  BITFOLD_FN void clear_table() const {
    for (std::uint32_t i = team_.thread; i < table_words_; i += team_.thread_count) table_[i] = 0;
  }

  /// Every warp finds the tiles of 32 lists at a time, and takes its turn of them.
  BITFOLD_FN void count_window() {
    std::uint32_t next = team_.warp;
    for (std::uint64_t first = 0; first < term_count_; first += kLanes) {
      typename Warp::Words first_tiles{};
      typename Warp::Words tile_counts{};
      Warp::each_of(low_ones(static_cast<unsigned>(lesser<std::uint64_t>(term_count_ - first, kLanes))),
                    [&](unsigned lane) {
                      const Span term = terms_[first + lane];
                      first_tiles[lane] = term.tile_of(zones(), low_);
                      tile_counts[lane] = greater(term.tile_of(zones(), low_ + span_), first_tiles[lane]) -
                                          first_tiles[lane] + 1;
                    });
      const auto starts = Warp::exclusive_sum(tile_counts);
      const std::uint32_t total = Warp::sum(tile_counts);
      for (; next < total; next += team_.warp_count) {
        if (!is_direct_ && team_.any_in_warp(load_atomically(board_.has_overflowed) != 0)) return;
        const unsigned owner =
            count_ones(Warp::ballot([&](unsigned lane) { return starts[lane] <= next; })) - 1;
        count_tile(terms_[first + owner], Warp::pick(first_tiles, owner) + next - Warp::pick(starts, owner));
      }
      next -= total;
    }
  }

  BITFOLD_FN void count_tile(Span term, std::uint32_t tile) {
    const unsigned first = term.first_place(tile);
    const unsigned count = term.end_place(tile) - first;
    reader_.read(reader_.spot(tile), {.takes_any_order = true});
    if (is_direct_ && count == kTileValues && counter_bits_log2_ == 3 && !search_.has_duplicates) {
      // Ids outside the window count in a word past the table, which spares a branch for each.
      const Word low = low_;
      const Word outside = 4 * table_words_ + 4 * (team_.thread % kLanes);
      return view::each_read_word(reader_, [&](Word id, unsigned, unsigned) {
        const auto byte = static_cast<std::uint32_t>(lesser(id - low, outside));
        team_.add(table_[byte / 4], 1U << byte * 8 % 32);
      });
    }
    const Word* ids = reader_.words() + first;
    Warp::share(count, [&](unsigned i) {
      if (ids[i] - low_ > span_) return;
      if (search_.has_duplicates &&
          (i > 0 ? ids[i] == ids[i - 1] : tile > term.first_tile() && ids[0] == zones()[tile - 1].last))
        return;
      is_direct_ ? count_directly(static_cast<std::uint32_t>(ids[i] - low_))
                 : count_hashed(ids[i] - low_ + 1);
    });
  }

  BITFOLD_FN void count_directly(std::uint32_t distance) const {
    const std::uint32_t bit = distance << counter_bits_log2_;
    team_.add(table_[bit / 32], 1U << bit % 32);
  }

  BITFOLD_FN void count_hashed(Word key) const {
    auto slot = static_cast<std::uint32_t>(
        key * static_cast<Word>(0x9E3779B97F4A7C15U >> (64 - kBitsOf<Word>)) >> (kBitsOf<Word> - slot_bits_));
    BITFOLD_NO_UNROLL
    for (unsigned probes = 1; probes <= kMostProbes; slot = (slot + probes++) & low_ones(slot_bits_)) {
      if (probes % 8 == 0 && load_atomically(board_.has_overflowed) != 0) return;
      if (const Word old = team_.claim(keys()[slot], key); old == 0 || old == key)
        return static_cast<void>(team_.add(slot_counts()[slot], 1));
    }
    team_.claim(board_.has_overflowed, 1U);
  }

  /// Empties the table into the shortlist. A thread that finds that full goes on from there after a cut.
  BITFOLD_FN void drain() {
    const auto end =
        is_direct_ ? static_cast<std::uint32_t>((span_ << counter_bits_log2_) / 128 + 1) : 1U << slot_bits_;
    std::uint32_t distinct = 0;
    for (std::uint32_t i = team_.thread;; best_.cut()) {
      // The vote keeps a warp's threads together.
      for (bool goes_on = i < end; team_.any_in_warp(goes_on);) {
        if (goes_on) goes_on = is_direct_ ? drain_counters(i, distinct) : drain_slot(i, distinct);
        if (goes_on) goes_on = (i += team_.thread_count) < end;
      }
      if (!team_.any(i < end)) break;
    }
    const auto total = team_.warp_total(distinct);
    Warp::once([&] { team_.add(board_.distinct, total); });
  }

  /// Four words of them.
  BITFOLD_FN bool drain_counters(std::uint32_t i, std::uint32_t& distinct) const {
    struct alignas(16) Quad {
      std::uint32_t words[4];
    };
    Quad& stored = reinterpret_cast<Quad*>(table_)[i];
    const Quad quad = stored;
    const unsigned bits = 1U << counter_bits_log2_;
    const std::uint32_t each = bits == 8 ? 0x01010101 : bits == 16 ? 0x00010001 : 1;
    const std::uint32_t tops = each << (bits - 1);
    const Word first_id = low_ + (i << (7 - counter_bits_log2_));
    const std::uint32_t lift = tops - best_.least_count(first_id) * each;
    // The counters that may be good enough, with each word's top bits moved down by its number.
    std::uint32_t hopeful = 0;
    std::uint32_t used = 0;
    BITFOLD_UNROLL
    for (unsigned k = 0; k < 4; ++k) {
      hopeful |= ((quad.words[k] + lift) & tops) >> k;
      used |= ((quad.words[k] + tops - each) & tops) >> k;
    }
    distinct += count_ones(used);
    BITFOLD_NO_UNROLL
    for (; hopeful != 0; hopeful &= hopeful - 1) {
      const unsigned k = ~lowest_one(hopeful) % 4;
      const unsigned shift = lowest_one(hopeful) & (0U - bits);
      if (!best_.offer(first_id + ((32 * k + shift) >> counter_bits_log2_),
                       stored.words[k] >> shift & low_ones(bits)))
        return false;
      stored.words[k] &= ~(low_ones(bits) << shift);
    }
    stored = {};
    return true;
  }

  BITFOLD_FN bool drain_slot(std::uint32_t i, std::uint32_t& distinct) const {
    const Word key = keys()[i];
    if (key == 0) return true;
    if (!best_.offer(low_ + key - 1, slot_counts()[i])) return false;
    keys()[i] = slot_counts()[i] = 0;
    ++distinct;
    return true;
  }

  const Search& search_;
  Reader& reader_;
  const Team& team_;
  Board& board_;
  Shortlist<Word, Team> best_;
  std::uint64_t query_;
  const Span* terms_;
  std::uint64_t term_count_;
  std::uint32_t* table_;
  std::uint32_t table_words_;
  unsigned slot_bits_;
  unsigned counter_bits_log2_;
  // The window:
  Word low_ = 0;
  Word span_ = 0;  ///< Its last id minus its first.
  bool is_direct_ = true;
};

}  // namespace bitfold::lists

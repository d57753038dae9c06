// A stack of bits on top of a tile's record, which all lanes push to or pop from at once. A round has a field
// of any size up to 32 bits from each lane, with no gaps. So 32 entropy coders can share one string, and none
// of them pays for a length or for padding.
#pragma once

#include "bitfold/engine/strands.hpp"

namespace bitfold {

template <class Tile>
class LaneBits {
  using Warp = typename Tile::StepWarp;
  using TileRecord = Record<typename Tile::Warp>;
  using Words = typename Warp::Words;

 public:
  /// Each field must fit its size.
  struct Round {
    Words fields;
    Words sizes;
  };

  /// What is pushed past the record's limit is only counted, and `finish_writing` then reports it.
  BITFOLD_FN static LaneBits to_write(TileRecord& record) {
    const unsigned room = record.room();
    std::uint32_t* words = record.buffer() + record.kept_words();
    Warp::sync();
    Warp::share(greater(room, kLeastRoom), [words](unsigned i) { words[i] = 0; });
    Warp::sync();
    return {words, 0, static_cast<int>(32 * greater(room, kStateWords))};
  }

  BITFOLD_FN static LaneBits to_read(TileRecord& record) {
    const auto unused = static_cast<int>(record.pop_field(kUnusedBits));
    return {record.buffer(), static_cast<int>(32 * record.top()) - unused, 0};
  }

  BITFOLD_FN void finish_writing(TileRecord& record) const {
    Warp::sync();
    record.push(divide_up(static_cast<unsigned>(top_), 32));
    record.push_field(static_cast<unsigned>(-top_) % 32, kUnusedBits);
  }

  BITFOLD_FN void finish_reading(TileRecord& record) const {
    Warp::sync();
    if (record.require(top_ >= 0 && top_ % 32 == 0))
      record.pop(record.top() - static_cast<unsigned>(top_) / 32);
  }

  /// The bits from the top on must be clear.
  BITFOLD_FN void push(const Round& round) {
    if (has_room()) Warp::put_each(words_, place(), round.fields, round.sizes);
    top_ += static_cast<int>(Warp::sum(round.sizes));
  }
  /// The same for two, whose places a GPU finds in one scan.
  BITFOLD_FN void push(const Round& first, const Round& second) {
    if constexpr (kHasRealLanes<Warp>) {
      const Words sizes{first.sizes.mine + (second.sizes.mine << 16)};
      const unsigned totals = Warp::sum(sizes);
      const unsigned starts = Warp::exclusive_sum(sizes).mine + (totals << 16);
      Warp::put_at(words_, {place() + (starts & 0xFFFF), place() + (starts >> 16)},
                   {first.fields.mine, second.fields.mine});
      top_ += static_cast<int>((totals & 0xFFFF) + (totals >> 16));
    } else {
      push(first);
      push(second);
    }
  }

  BITFOLD_FN Words pop(const Words& sizes) {
    [[maybe_unused]] const int end = top_;
    top_ -= static_cast<int>(Warp::sum(sizes));
    if constexpr (requires { Warp::get_each_before(words_, end, end, sizes); }) {
      return Warp::get_each_before(words_, end, end - top_, sizes);
    } else {
      return Warp::get_each(words_, static_cast<unsigned>(greater(top_, 0)), sizes);
    }
  }

  /// One field for the whole tile.
  BITFOLD_FN void push_one(std::uint32_t field, unsigned size) {
    Warp::once([&] { TileRecord::put_bits(words_, place(), field); });
    top_ += static_cast<int>(size);
  }

  BITFOLD_FN std::uint32_t pop_one(unsigned size) {
    top_ -= static_cast<int>(size);
    return TileRecord::get_bits(words_, static_cast<unsigned>(greater(top_, 0)), size);
  }

  /// For an encoder, as its first step: pushes `signs`, on zeros if they are too few, and pops a round of
  /// states.
  BITFOLD_FN Words trade_for_states(const Round& signs, const Words& state_sizes) {
    const unsigned sign_count = Warp::sum(signs.sizes);
    top_ = static_cast<int>(greater(Warp::sum(state_sizes), sign_count) - sign_count);
    push(signs);
    const Words states = pop(state_sizes);
    const auto top = static_cast<unsigned>(top_);
    Warp::sync();
    Warp::each([&](unsigned lane) {
      if (lane <= kStateWords) words_[top / 32 + lane] &= lane == 0 ? low_ones(top % 32) : 0;
    });
    Warp::sync();
    return states;
  }

  /// The reverse, as a decoder's last step. The states stay in registers, since a record may be the caller's
  /// frame.
  BITFOLD_FN Words trade_for_signs(const Round& states, const Words& sign_counts) {
    const Words places = Warp::exclusive_sum(states.sizes);
    Words joined{};
    BITFOLD_NO_UNROLL
    for (unsigned word = 0; word < kStateWords; ++word) {
      const std::uint32_t bits = Warp::sum(Warp::lanes([&](unsigned lane) {
        const std::uint32_t low = states.fields[lane] << places[lane] % 32;
        const std::uint32_t high = shifted_out(states.fields[lane], places[lane]);
        return (places[lane] / 32 == word ? low : 0) | (places[lane] / 32 + 1 == word ? high : 0);
      }));
      Warp::each_of(1U << word, [&](unsigned lane) { joined[lane] = bits; });
    }
    // Places count from the top of the string, so a lane's signs may lie on either side of 0.
    const int first = static_cast<int>(Warp::sum(states.sizes) - Warp::sum(sign_counts));
    const Words before = Warp::exclusive_sum(sign_counts);
    const auto start = [&](unsigned lane) { return first + static_cast<int>(before[lane]); };
    const auto above = [&](unsigned lane) { return static_cast<unsigned>(greater(start(lane), 0)); };
    const Words below = Warp::lanes([&](unsigned lane) {
      return lesser(static_cast<unsigned>(greater(-start(lane), 0)), sign_counts[lane]);
    });
    const Words stored = pop(below);
    const Words low = Warp::pick_each(joined, [&](unsigned lane) { return above(lane) / 32; });
    const Words high = Warp::pick_each(joined, [&](unsigned lane) { return above(lane) / 32 + 1; });
    return Warp::lanes([&](unsigned lane) {
      const std::uint32_t rest =
          low_bits(funnel_right(low[lane], high[lane], above(lane)), sign_counts[lane] - below[lane]);
      return stored[lane] | rest << below[lane] % 32;
    });
  }

  /// Before anything is pushed: how often each number below 32 is among the rows that `f` passes to its
  /// argument.
  template <class F>
  BITFOLD_FN Words tally(F f) {
    f([&](const Words& row) { Warp::each([&](unsigned lane) { Warp::add_into(words_[row[lane]], 1U); }); });
    Warp::sync();
    const Words counts = Warp::lanes([&](unsigned lane) { return words_[lane]; });
    Warp::each([&](unsigned lane) { words_[lane] = 0; });
    Warp::sync();
    return counts;
  }

 private:
  static constexpr unsigned kUnusedBits = 5;
  static constexpr unsigned kStateWords = kLanes * 8 / 32;
  /// Even a record that only counts holds one full round, and can clear what follows.
  static constexpr unsigned kLeastRoom = kLanes + kStateWords + 2;
  static_assert(kStateWords + 2 * kLanes + 2 <= kRecordSlackWords);

  // Rounds that do not fit go to the record's slack on a GPU, where that costs less than a branch.
  [[nodiscard]] BITFOLD_FN bool has_room() const { return kHasRealLanes<Warp> || top_ <= limit_; }
  [[nodiscard]] BITFOLD_FN unsigned place() const { return static_cast<unsigned>(lesser(top_, limit_)); }

  BITFOLD_FN LaneBits(std::uint32_t* words, int top, int limit) : words_(words), top_(top), limit_(limit) {}

  std::uint32_t* words_;
  int top_;
  int limit_;
};

}  // namespace bitfold

// What the entropy coders share. Each lane codes the magnitudes of its strand with an asymmetric numeral
// system of its own, whose state has 6 or 8 bits. A magnitude is a token, and some plain bits.
//
// The states would cost a quarter of a bit a value. But an encoder may start from any state, and a decoder
// ends on the same one. So they start as bits of the signs, which have to be stored anyway.
#pragma once

#include "bitfold/engine/lane_bits.hpp"
#include "bitfold/engine/strands.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

/// A byte for each word of the strands.
template <class Warp>
struct StrandBytes {
  std::array<typename Warp::Words, kStrandValues / 4> quads{};

  BITFOLD_FN void set(unsigned slot, const typename Warp::Words& bytes) {
    Warp::each([&](unsigned lane) { quads[slot / 4][lane] += bytes[lane] << slot % 4 * 8; });
  }
  [[nodiscard]] BITFOLD_FN std::uint32_t get(unsigned slot, unsigned lane) const {
    return byte_of(quads[slot / 4][lane], slot % 4);
  }
};

template <class Tile>
struct StrandCoder {
  using Word = typename Tile::Word;
  using Warp = typename Tile::StepWarp;
  using Words = typename Warp::Words;
  using Row = typename Warp::template Lanes<Word>;

  Strands<Word, Warp> magnitudes;
  Words lengths;  ///< How many words of each strand are coded.

  [[nodiscard]] BITFOLD_FN Words state_sizes(unsigned state_bits) const {
    return Warp::lanes([&](unsigned lane) { return lengths[lane] > 0 ? state_bits : 0; });
  }

 protected:
  /// A state takes at most 8 bits, and so many plain ones share its round. A tile with more is *wide*.
  static constexpr unsigned kFirstPlainBits = 24;
  static constexpr unsigned kLaterRounds = sizeof(Word) / 4;

  BITFOLD_FN static bool is_partial(const Tile& tile) { return tile.extent.volume() < kTileValues; }

  BITFOLD_FN void find_lengths(const Tile& tile, bool is_whole, std::uint32_t strands) {
    lengths = Warp::lanes([&](unsigned lane) { return (strands >> lane & 1) * kStrandValues; });
    if (BITFOLD_RARELY(!is_whole))
      Warp::each([&](unsigned lane) { lengths[lane] = lesser(lengths[lane], tile.lanes_inside(lane)); });
  }

  /// Calls f(step, slot, is_wide). The steps of other tiles have no branch, so that a GPU can overlap them.
  template <bool Backwards, class F, class... Arrays>
  BITFOLD_FN void each_step_of(unsigned most_plain_bits, F f, Arrays&... arrays) {
    if constexpr (!kHasRealLanes<Warp>) {
      each_step<Warp, Backwards, 1>([&](unsigned step, unsigned slot) BITFOLD_INLINED {
        f(step, slot, most_plain_bits > kFirstPlainBits);
      });
    } else if (BITFOLD_MOSTLY(most_plain_bits <= kFirstPlainBits)) {
      each_step<Warp, Backwards, 8>(
          [&](unsigned step, unsigned slot) BITFOLD_INLINED { f(step, slot, false); }, magnitudes, arrays...);
    } else {
      each_step<Warp, Backwards, 4>(
          [&](unsigned step, unsigned slot) BITFOLD_INLINED { f(step, slot, true); }, magnitudes, arrays...);
    }
  }

  BITFOLD_FN static unsigned first_round_bits(unsigned plain_size, bool is_wide) {
    return is_wide ? lesser(plain_size, unsigned{kFirstPlainBits}) : plain_size;
  }
  BITFOLD_FN static unsigned first_bit_of(unsigned later_round) { return kFirstPlainBits + 32 * later_round; }
  BITFOLD_FN static Words sizes_in(unsigned later_round, const Words& plain_sizes) {
    const unsigned first = first_bit_of(later_round);
    return Warp::lanes([&](unsigned lane) { return lesser(greater(plain_sizes[lane], first) - first, 32U); });
  }
};

template <class Tile>
class StrandEncoder : public StrandCoder<Tile> {
  using Base = StrandCoder<Tile>;
  using typename Base::Row, typename Base::Warp, typename Base::Word, typename Base::Words;

 public:
  using Base::lengths, Base::magnitudes;

  LaneBits<Tile> bits;
  Words nonzero_counts{};
  Word any_bits;  ///< The OR of all magnitudes.

  /// The tile's padding must be 0. Without signs, no word may have its top bit set.
  BITFOLD_FN StrandEncoder(Tile& tile, bool has_signs)
      : Base{tile.strands(), {}}, bits(LaneBits<Tile>::to_write(tile.record)), tile_(tile) {
    Row any{};
    BITFOLD_UNROLL
    for (Row& row : magnitudes) {
      Warp::each([&](unsigned lane) {
        const Word word = row[lane];
        any[lane] |= row[lane] = magnitude_of(word);
        const unsigned count = at_most_one(word);
        signs_[lane] =
            funnel_left(static_cast<std::uint32_t>(word >> (kBitsOf<Word> - 32)), signs_[lane], count);
        nonzero_counts[lane] += count;
      });
    }
    any_bits = Warp::fold(any, BitOr{});
    sign_counts_ = Warp::lanes([&](unsigned lane) { return has_signs ? nonzero_counts[lane] : 0; });
    this->find_lengths(tile, tile.is_whole(), ~0U);
    const std::uint32_t zeros =
        Warp::ballot([&](unsigned lane) { return !either(lengths[lane] == 0, nonzero_counts[lane] > 0); });
    if (count_ones(zeros) < kLeastZeroStrands) return;
    strands_ = ~zeros;
    Warp::each([&](unsigned lane) { lengths[lane] = nonzero_counts[lane] > 0 ? lengths[lane] : 0; });
  }

  /// Calls f(step, slot, states, push) for the steps from the last, with states that count from 2^state_bits.
  /// `push(state_sizes, plain, plain_sizes)` takes the low bits of the states and of `plain`. After this the
  /// stage pushes its own header.
  template <class F>
  BITFOLD_FN void code(unsigned state_bits, unsigned most_plain_bits, StrandBytes<Warp>& bytes, F f) {
    const Words sizes = this->state_sizes(state_bits);
    Words states = bits.trade_for_states({signs_, sign_counts_}, sizes);
    Warp::each([&](unsigned lane) { states[lane] += 1U << state_bits; });

    Round rounds[2];
    const auto step_with = [&](unsigned step, unsigned slot, bool is_wide) BITFOLD_INLINED {
      f(step, slot, states,
        [&](const Words& state_sizes, const Row& plain, const Words& plain_sizes) BITFOLD_INLINED {
          Round& round = rounds[slot % 2];
          Warp::each_apart([&](unsigned lane) {
            const unsigned size = state_sizes[lane];
            round.sizes[lane] = size + Base::first_round_bits(plain_sizes[lane], is_wide);
            round.fields[lane] =
                low_bits(low_bits(states[lane], size) | static_cast<std::uint32_t>(plain[lane]) << size,
                         round.sizes[lane]);
          });
          if (is_wide) push_wide(round, plain, plain_sizes);
          if (!is_wide && slot % 2 == 0) bits.push(rounds[1], rounds[0]);
        });
    };
    this->template each_step_of<true>(most_plain_bits, step_with, bytes.quads);
    bits.push({Warp::lanes([&](unsigned lane) { return low_bits(states[lane], sizes[lane]); }), sizes});
  }

  BITFOLD_FN void finish() {
    if (strands_ != ~0U) bits.push_one(strands_, kLanes);
    bits.push_one(strands_ != ~0U, 1);
    if (Base::is_partial(tile_)) bits.push_one(tile_.is_whole(), 1);
    bits.finish_writing(tile_.record);
    // Or they would keep their registers all along, in case another stage follows.
    if constexpr (kHasRealLanes<Warp>) tile_.set(0);
  }

 private:
  using Round = typename LaneBits<Tile>::Round;
  /// Leaving out the strands of zeros takes a word, and saves each of them a state and its tokens.
  static constexpr unsigned kLeastZeroStrands = 4;

  BITFOLD_FN void push_wide(const Round& first, const Row& plain, const Words& plain_sizes) {
    BITFOLD_NO_UNROLL
    for (unsigned later = Base::kLaterRounds; later-- > 0;) {
      const Words sizes = Base::sizes_in(later, plain_sizes);
      if (Warp::max(sizes) == 0) continue;
      const Words fields = Warp::lanes([&](unsigned lane) {
        return low_bits(static_cast<std::uint32_t>(plain[lane] >> Base::first_bit_of(later)), sizes[lane]);
      });
      bits.push({fields, sizes});
    }
    bits.push(first);
  }

  Tile& tile_;
  Words signs_{};
  Words sign_counts_;
  std::uint32_t strands_ = ~0U;
};

template <class Tile>
class StrandDecoder : public StrandCoder<Tile> {
  using Base = StrandCoder<Tile>;
  using typename Base::Row, typename Base::Warp, typename Base::Word, typename Base::Words;

 public:
  using Base::magnitudes;

  LaneBits<Tile> bits;

  /// After this the stage pops its own header.
  BITFOLD_FN explicit StrandDecoder(Tile& tile) : bits(LaneBits<Tile>::to_read(tile.record)), tile_(tile) {
    const bool is_whole = !Base::is_partial(tile) || bits.pop_one(1) != 0;
    this->find_lengths(tile, is_whole, bits.pop_one(1) != 0 ? bits.pop_one(kLanes) : ~0U);
  }

  /// Calls f(step, slot, states, pop) for each step, with states that count from 0, and gives the tile the
  /// magnitudes that it returns, with their signs. `pop(state_sizes, plain_sizes)` adds bits to the states,
  /// and returns the plain ones.
  template <class F>
  BITFOLD_FN void code(unsigned state_bits, unsigned most_plain_bits, bool has_signs, F f) {
    const Words sizes = this->state_sizes(state_bits);
    Words states = bits.pop(sizes);
    const auto step_with = [&](unsigned step, unsigned slot, bool is_wide) BITFOLD_INLINED {
      magnitudes[slot] =
          f(step, slot, states, [&](const Words& state_sizes, const Words& plain_sizes) BITFOLD_INLINED {
            const Words fields = bits.pop(Warp::lanes([&](unsigned lane) {
              return state_sizes[lane] + Base::first_round_bits(plain_sizes[lane], is_wide);
            }));
            Row plain;
            Warp::each([&](unsigned lane) {
              states[lane] += low_bits(fields[lane], state_sizes[lane]);
              plain[lane] = fields[lane] >> state_sizes[lane];
            });
            if (is_wide) pop_wide(plain, plain_sizes);
            return plain;
          });
    };
    this->template each_step_of<false>(most_plain_bits, step_with);
    add_signs({states, sizes}, has_signs);
    tile_.set_strands(magnitudes);
  }

 private:
  BITFOLD_FN void pop_wide(Row& plain, const Words& plain_sizes) {
    BITFOLD_NO_UNROLL
    for (unsigned later = 0; later < Base::kLaterRounds; ++later) {
      const Words sizes = Base::sizes_in(later, plain_sizes);
      if (Warp::max(sizes) == 0) break;
      const Words more = bits.pop(sizes);
      Warp::each([&](unsigned lane) { plain[lane] |= Word{more[lane]} << Base::first_bit_of(later); });
    }
  }

  BITFOLD_FN void add_signs(const typename LaneBits<Tile>::Round& states, bool has_signs) {
    Words nonzero_counts{};
    BITFOLD_UNROLL
    for (const Row& row : magnitudes)
      Warp::each([&](unsigned lane) { nonzero_counts[lane] += at_most_one(row[lane]); });
    const Words sign_counts =
        Warp::lanes([&](unsigned lane) { return has_signs ? nonzero_counts[lane] : 0; });
    Words signs = bits.trade_for_signs(states, sign_counts);
    bits.finish_reading(tile_.record);
    BITFOLD_UNROLL
    for (unsigned i = kStrandValues; i-- > 0;) {
      Warp::each_apart([&](unsigned lane) {
        const Word magnitude = magnitudes[i][lane];
        magnitudes[i][lane] = (signs[lane] & 1) != 0 ? Word{0} - magnitude : magnitude;
        signs[lane] >>= at_most_one(magnitude);
      });
    }
  }

  Tile& tile_;
};

}  // namespace bitfold

// The operations that engine/tile.hpp lists, on a warp's registers.
#pragma once

#include "bitfold/cuda/warp_groups.cuh"
#include "bitfold/cuda/warp_registers.cuh"
#include "bitfold/engine/masks.hpp"

namespace bitfold::cuda {

template <class Word, unsigned KeptWords = 20, class Narrow = Word>
class WarpTile : public WarpRegisters<Word, KeptWords, Narrow> {
  using Base = WarpRegisters<Word, KeptWords, Narrow>;
  using Base::arrange_by_groups, Base::by_groups_, Base::first_of_run, Base::has_row, Base::tie_at,
      Base::untie, Base::kWordSize, Base::words_;

 public:
  using Mask = typename Base::Mask;
  using Base::arrange_by_rows, Base::extent, Base::record, Base::shape;

  BITFOLD_DEVICE Word& at(unsigned row, unsigned /*lane*/) { return words_[row]; }

  BITFOLD_DEVICE Word first() {
    untie();
    return Warp::from_lane(words_[0], 0);
  }

  BITFOLD_DEVICE bool is_constant() {
    if (BITFOLD_MOSTLY(this->is_tied())) return this->least_tied() == this->greatest_tied();
    const Word first = this->first();
    // Two rows settle it for nearly every tile that varies.
    if (Warp::vote(words_[0] != first || words_[kRows - 1] != first) != 0) return false;
    Word differences = 0;
    BITFOLD_UNROLL
    for (const Word word : words_) differences |= word ^ first;
    return Warp::vote(differences != 0) == 0;
  }

  BITFOLD_DEVICE void set(Word value) {
    this->discard();
    map([value](Word) { return Base::kCanTie ? 0 : value; });
    if constexpr (Base::kCanTie) tie_at(value);
  }

  template <class F>
  BITFOLD_DEVICE void map(F f) {
    untie();
    BITFOLD_UNROLL
    for (Word& word : words_) word = f(word);
  }

  template <class F, class Op>
  BITFOLD_DEVICE auto fold(F f, Op op) {
    untie();
    // Two chains, since each step waits for the one before it.
    auto even = f(words_[0]);
    auto odd = f(words_[1]);
    BITFOLD_UNROLL
    for (unsigned row = 2; row < kRows; row += 2) {
      even = op(even, f(words_[row]));
      odd = op(odd, f(words_[row + 1]));
    }
    return Warp::Lanes<decltype(even)>{op(even, odd)};
  }

  template <class F>
  BITFOLD_DEVICE void each_place(unsigned count, F f) {
    arrange_by_rows();
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      if (row % 4 == 0 && row * kLanes >= count) break;
      if (const unsigned place = row * kLanes + Warp::lane(); count == kTileValues || place < count)
        f(words_[row], place);
    }
    Warp::rejoin();
  }

  template <class Predicate>
  BITFOLD_DEVICE bool all(Predicate predicate) {
    untie();
    bool fails[2] = {};  // Two chains, since each comparison waits for the one before it.
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row)
      fails[row % 2] = either(fails[row % 2], !predicate(words_[row]));
    return Warp::vote(either(fails[0], fails[1])) == 0;
  }

  template <class F, class Predicate>
  BITFOLD_DEVICE Mask map_unless(F f, Predicate predicate) {
    return where([&](Word& word) {
      const bool is_kept = predicate(word);
      word = is_kept ? word : f(word);
      return is_kept;
    });
  }

  template <class Predicate>
  BITFOLD_DEVICE Mask where(Predicate predicate) {
    arrange_by_rows();
    std::uint32_t rows = 0;
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) set_bits_if(predicate(words_[row]), rows, 1U << row);
    return {rows};
  }

  template <class F>
  BITFOLD_DEVICE void map_where(Mask mask, F f) {
    arrange_by_rows();
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      if (has_row(mask.mine, row)) words_[row] = f(words_[row]);
    }
  }

  BITFOLD_DEVICE Word first_of(Mask mask) {
    arrange_by_rows();
    Word first = 0;
    BITFOLD_UNROLL
    for (unsigned row = kRows; row > 0; --row) {
      if (has_row(mask.mine, row - 1)) first = words_[row - 1];
    }
    return Warp::from_lane(first, lowest_one(Warp::vote(mask.mine != 0)));
  }

  BITFOLD_DEVICE void fill(Mask mask, Word start) {
    if (shape.is_line()) return fill_line(Masks<WarpTile>::transposed(mask).mine, start);
    arrange_by_rows();
    with_constant<0, 4>(shape.x_log2 - kLanesLog2, [&](auto stride_log2) {
      constexpr unsigned kStride = 1U << stride_log2();
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) {
        if (has_row(mask.mine, row)) words_[row] = row < kStride ? start : words_[(row - kStride) % kRows];
      }
    });
  }

  BITFOLD_DEVICE void list(Mask mask, Mask start, unsigned count) {
    arrange_by_rows();
    std::uint32_t* out = record.push(count * kWordSize);
    if (out == nullptr) return;
    out += start.mine * kWordSize;
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      if (!has_row(mask.mine, row)) continue;
      Record<Warp>::store_word(out, words_[row]);
      out += kWordSize;
    }
  }

  BITFOLD_DEVICE void unlist(Mask mask, Mask start, unsigned count) {
    arrange_by_rows();
    const std::uint32_t* in = record.pop(count * kWordSize) + start.mine * kWordSize;
    map_where(mask, [&in](Word) {
      in += kWordSize;
      return Record<Warp>::load_word<Word>(in - kWordSize);
    });
  }

  template <class Predicate>
  BITFOLD_DEVICE Mask where_next(Predicate predicate) {
    arrange_by_rows();
    std::uint32_t rows = 0;
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      const Word offered = Warp::lane() == 0 ? words_[(row + 1) % kRows] : words_[row];
      set_bits_if(predicate(words_[row], Warp::from_lane(offered, (Warp::lane() + 1) % kLanes)), rows,
                  1U << row);
    }
    return {rows};
  }

  BITFOLD_DEVICE void keep(Mask mask) {
    arrange_by_rows();
    const unsigned count = Warp::sum({count_ones(mask.mine)});
    this->with_scratch([&](Word* scratch) {
      for_each_rank(mask, [&](unsigned row, unsigned rank) {
        if (has_row(mask.mine, row)) scratch[rank] = words_[row];
      });
      Warp::sync();
      const Word padding = scratch[0];
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) {
        const unsigned place = row * kLanes + Warp::lane();
        words_[row] = place < count ? scratch[place] : padding;
      }
    });
  }

  BITFOLD_DEVICE void spread(Mask ends) {
    this->with_copy([&](const Word* words) {
      for_each_rank(ends, [&](unsigned row, unsigned rank) { words_[row] = words[rank]; });
    });
  }

  BITFOLD_DEVICE Mask named_places() {
    arrange_by_rows();
    Mask named{};
    this->template with_scratch<std::uint32_t, 1>([&](std::uint32_t* scratch) {
      scratch[Warp::lane()] = 0;
      Warp::sync();
      each_place(extent.x, [scratch](Word word, unsigned) {
        Warp::or_into(scratch[(word - 1) % kLanes], 1U << (word - 1) / kLanes % kRows);
      });
      Warp::sync();
      named.mine = scratch[Warp::lane()];
    });
    return named;
  }

  BITFOLD_DEVICE Word exchange_first(Word value) {
    const Word old = first();
    if (Warp::lane() == 0) words_[0] = value;
    return old;
  }

  BITFOLD_DEVICE void difference_yz() { sweep_yz<false>(); }
  BITFOLD_DEVICE void accumulate_yz() { sweep_yz<true>(); }

  BITFOLD_DEVICE void difference_x(bool every_line) {
    for_each_run(every_line, [&](auto run, unsigned position, bool is_active) {
      const Word below = Warp::from_below(words_[run.at(run.kLength - 1)], 1);
      if (!is_active) return;
      BITFOLD_UNROLL
      for (unsigned i = run.kLength - 1; i > 0; --i) words_[run.at(i)] -= words_[run.at(i - 1)];
      if (position > 0) words_[run.at(0)] -= below;
    });
  }

  BITFOLD_DEVICE void accumulate_x(bool every_line) {
    for_each_run(every_line, [&](auto run, unsigned position, bool is_active) {
      Word own = 0;
      BITFOLD_UNROLL
      for (unsigned i = 0; i < run.kLength; ++i) own += words_[run.at(i)];
      Word total = own;
      BITFOLD_UNROLL
      for (unsigned distance = 1; distance < kLanes; distance *= 2) {
        if (run.kLength == 16 && distance > 1 && distance * 16 >= shape.sides().x) break;
        const Word below = Warp::from_below(total, distance);
        if (position >= distance) total += below;
      }
      if (!is_active) return;
      words_[run.at(0)] += total - own;
      BITFOLD_UNROLL
      for (unsigned i = 1; i < run.kLength; ++i) words_[run.at(i)] += words_[run.at(i - 1)];
    });
  }

  BITFOLD_DEVICE Mask group_codes() {
    arrange_by_groups();
    if (BITFOLD_RARELY(!this->is_whole())) clear_padding();
    std::uint32_t codes = 0;
    BITFOLD_UNROLL
    for (unsigned group = 0; group < kLaneGroups; ++group)
      codes |= find_group_code(words_ + group * kGroupValues) << 8 * group;
    return {codes};
  }

  BITFOLD_DEVICE void pack_groups(const GroupLayout<Warp>& layout, std::uint32_t* out) {
    if (layout.byte_count % 4 != 0) Warp::once([&] { out[layout.byte_count / 4] = 0; });
    LaneWriter writer(out, layout.start.mine);
    with_words_per_step<Word>(layout.widest(), [&](auto step) {
      // Tiles of several widths together would overflow the instruction cache, so the long ways loop.
      constexpr unsigned kTurnGroups = step() == 4 ? kLaneGroups : kLaneGroups / 2;
      BITFOLD_NO_UNROLL
      for (unsigned first = 0; first < kLaneGroups; first += kTurnGroups) {
        BITFOLD_UNROLL
        for (unsigned group = 0; group < kTurnGroups; ++group)
          pack_group<step()>(words_ + group * kGroupValues, layout.code(0, first + group), writer);
        BITFOLD_UNROLL
        for (unsigned i = kTurnGroups * kGroupValues; i < kRows; ++i)
          words_[i - kTurnGroups * kGroupValues] = words_[i];
      }
    });
    writer.finish();
  }

  BITFOLD_DEVICE void unpack_groups(const GroupLayout<Warp>& layout, const std::uint32_t* in) {
    this->discard();
    by_groups_ = true;
    LaneReader reader{in, 8 * layout.start.mine};
    with_words_per_step<Word>(layout.widest(), [&](auto step) {
      BITFOLD_UNROLL
      for (unsigned group = 0; group < kLaneGroups; ++group) {
        unpack_group<step()>(words_ + group * kGroupValues, layout.code(0, group), reader);
      }
    });
  }

 private:
  /// `gaps` has a bit for each word of this lane's strand.
  BITFOLD_DEVICE void fill_line(std::uint32_t gaps, Word start) {
    const std::uint32_t earlier = Warp::vote(gaps != ~0U) & low_ones(Warp::lane());
    const unsigned own_last = Warp::lane() * kStrandValues + bit_length(~gaps / 2);
    Word last = this->to_strands_reading(Warp::from_lane(own_last, bit_length(earlier / 2)));
    if (earlier == 0) last = start;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kStrandValues; ++i) words_[i] = last = has_row(gaps, i) ? last : words_[i];
  }

  /// Calls f(row, how many places of the mask come before this lane's).
  template <class F>
  BITFOLD_DEVICE static void for_each_rank(Mask mask, F f) {
    const std::uint32_t lower_lanes = low_ones(Warp::lane());
    unsigned before = 0;
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      const std::uint32_t lanes = Warp::vote(has_row(mask.mine, row));
      f(row, before + count_ones(lanes & lower_lanes));
      before += count_ones(lanes);
    }
  }

  template <bool Accumulate>
  BITFOLD_DEVICE void sweep_yz() {
    if (shape.is_line()) return;
    arrange_by_rows();
    if (shape == TileShape{5, 3}) {  // The usual box, with no sums that add 0.
      sweep_axis<Accumulate, 0>(std::integral_constant<unsigned, 3>{});
      return sweep_axis<Accumulate, 3>(std::integral_constant<unsigned, 2>{});
    }
    const unsigned y_bit = shape.x_log2 - kLanesLog2;
    with_constant<0, 4>(y_bit, [&](auto bit) { sweep_axis<Accumulate, bit()>(shape.y_log2); });
    // Counted from the top, so that the usual depths are tested first.
    if (BITFOLD_RARELY(shape.z_log2() > 0))
      with_constant<1, 4>(only_here(shape.z_log2()),
                          [&](auto bits) { sweep_axis<Accumulate, 5 - bits()>(bits); });
  }

  /// Along the axis that `bit_count` bits of the row number stand for, from `FirstBit`.
  template <bool Accumulate, unsigned FirstBit, class Count>
  BITFOLD_DEVICE void sweep_axis(Count bit_count) {
    constexpr Word kSign = Accumulate ? 1 : ~Word{0};
    constexpr unsigned kStride = 1U << FirstBit;
    BITFOLD_UNROLL
    for (unsigned i = kStride; i < kRows; ++i) {
      const unsigned row = Accumulate ? i : kRows - 1 + kStride - i;
      const unsigned zeros = lowest_row_bit(row / kStride);
      // NOLINTNEXTLINE(misc-redundant-expression): the first test folds even where the count is no constant.
      const bool has_previous = zeros == 0 || zeros < bit_count;
      if constexpr (kWordSize == 1 && std::is_integral_v<Count>) {
        words_[row] += opaque(has_previous ? kSign : 0) * words_[row - kStride];
      } else if (has_previous) {
        words_[row] += kSign * words_[row - kStride];
      }
    }
  }

  /// The registers of a lane that lie side by side along x, when arranged by groups.
  template <unsigned Length, unsigned Line>
  struct Run {
    static constexpr unsigned kLength = Length;
    static constexpr unsigned kLine = Line;
    BITFOLD_DEVICE static constexpr unsigned at(unsigned i) {
      return Length == 32 ? i : i / 4 * 8 + Line * 4 + i % 4;
    }
  };

  /// Calls f(run, its position among the runs of its line, whether that line is meant).
  template <class F>
  BITFOLD_DEVICE void for_each_run(bool every_line, F f) {
    arrange_by_groups();
    if (shape.is_line()) {
      f(Run<32, 0>{}, Warp::lane(), true);
      return;
    }
    const unsigned position = Warp::lane() & (shape.sides().x / 16 - 1);
    f(Run<16, 0>{}, position, every_line || position == Warp::lane());
    if (every_line) f(Run<16, 1>{}, position, true);
  }

  BITFOLD_DEVICE void clear_padding() {
    for_each_run(true, [&](auto run, unsigned, bool) {
      const Xyz at = shape.place(run.kLength == 32 ? Warp::lane() * 32 : first_of_run(run.kLine));
      const int inside = at.y < extent.y && at.z < extent.z ? static_cast<int>(extent.x - at.x) : 0;
      BITFOLD_UNROLL
      for (int i = 0; i < static_cast<int>(run.kLength); ++i) {
        if (i >= inside) words_[run.at(i)] = 0;
      }
    });
  }
};

}  // namespace bitfold::cuda

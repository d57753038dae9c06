// A tile in the registers of one warp, 32 words a lane, in one of two arrangements:
//
//   by rows     Register r holds row r. Global accesses coalesce, and y and z run within a lane.
//   by groups   A lane holds its four groups: 16 words along x in each of two lines, or 32 in a tile that
//               is one line. So x runs mostly within a lane.
//
// Each operation first takes the arrangement that it needs, by way of shared memory. Registers are only
// ever indexed by constants, and so whatever depends on the tile's shape is a branch that all lanes share.
#pragma once

#include "bitfold/cuda/warp_groups.cuh"

namespace bitfold::cuda {

template <class Word>
class WarpTile : public TileState<Word, Warp> {
  using State = TileState<Word, Warp>;
  /// A lane's 32 words take 36 in shared memory, which keeps both arrangements free of bank conflicts.
  static constexpr unsigned kLanePitch = 36;
  static constexpr unsigned kScratchWords = kLanes * kLanePitch;

 public:
  using Mask = typename State::Mask;
  using State::extent;
  using State::record;
  using State::shape;

  /// The size of the record's buffer, which must be shared memory aligned to 16 bytes. Its end doubles as
  /// room to rearrange in; the 40 words before that hold what most tiles have pushed by then.
  static constexpr unsigned kBufferWords =
      greater<unsigned>(kScratchWords + 40, kTileValues * sizeof(Word) / 4 + kRecordSlackWords);

  BITFOLD_DEVICE void load(const void* first, Xyz strides) {
    by_groups_ = false;
    with_storage<Word>(this->type, [&](auto element) {
      const auto* source = static_cast<const decltype(element)*>(first);
      if (this->is_whole()) {
        for_each_row(source, strides, [&](unsigned row, auto* at) { words_[row] = static_cast<Word>(*at); });
      } else {
        const auto padding = static_cast<Word>(*source);
        const std::uint32_t inside = this->inside().mine;
        for_each_row(source, strides, [&](unsigned row, auto* at) {
          words_[row] = has_row(inside, row) ? static_cast<Word>(*at) : padding;
        });
      }
    });
  }

  BITFOLD_DEVICE void store(void* first, Xyz strides) {
    arrange_by_rows();
    with_storage<std::make_unsigned_t<Word>>(this->type, [&](auto element) {
      using Element = std::make_unsigned_t<decltype(element)>;
      auto* target = static_cast<Element*>(first);
      if (this->is_whole()) {
        for_each_row(target, strides,
                     [&](unsigned row, Element* at) { *at = static_cast<Element>(words_[row]); });
      } else {
        const std::uint32_t inside = this->inside().mine;
        for_each_row(target, strides, [&](unsigned row, Element* at) {
          if (has_row(inside, row)) *at = static_cast<Element>(words_[row]);
        });
      }
    });
  }

  BITFOLD_DEVICE bool is_constant() const {
    const Word first = Warp::from_lane(words_[0], 0);
    // Two rows settle it for nearly every tile that varies.
    if (Warp::vote(words_[0] != first || words_[kRows - 1] != first) != 0) return false;
    Word differences = 0;
    BITFOLD_UNROLL
    for (const Word word : words_) differences |= word ^ first;
    return Warp::vote(differences != 0) == 0;
  }

  BITFOLD_DEVICE void set(Word value) {
    by_groups_ = false;
    map([value](Word) { return value; });
  }

  template <class F>
  BITFOLD_DEVICE void map(F f) {
    BITFOLD_UNROLL
    for (Word& word : words_) word = f(word);
  }

  template <class Predicate>
  BITFOLD_DEVICE Mask where(Predicate predicate) {
    arrange_by_rows();
    std::uint32_t rows = 0;
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      if (predicate(words_[row])) rows |= 1U << row;
    }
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
    arrange_by_rows();
    if (shape.is_line()) {
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) {
        const std::uint32_t kept = ~Warp::vote(has_row(mask.mine, row)) & low_ones(Warp::lane() + 1);
        const Word nearest = Warp::from_lane(words_[row], (bit_length(kept) - 1) % kLanes);
        words_[row] = kept != 0 ? nearest : start;
        start = Warp::from_lane(words_[row], kLanes - 1);
      }
      return;
    }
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
    const std::uint32_t* in = record.pop(count * kWordSize);
    if (in == nullptr) return;
    in += start.mine * kWordSize;
    map_where(mask, [&in](Word) {
      in += kWordSize;
      return Record<Warp>::load_word<Word>(in - kWordSize);
    });
  }

  BITFOLD_DEVICE Word exchange_first(Word value) {
    const Word old = Warp::from_lane(words_[0], 0);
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
      BITFOLD_NO_UNROLL
      for (unsigned distance = 1; distance * run.kLength < shape.sides().x; distance *= 2) {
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
    if (!this->is_whole()) clear_padding();
    std::uint32_t codes = 0;
    BITFOLD_UNROLL
    for (unsigned group = 0; group < kLaneGroups; ++group) {
      Word any = 0;
      Word spread = 0;
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kGroupValues; ++i) {
        const Word word = words_[group * kGroupValues + i];
        any |= word;
        spread |= word ^ (word * 2);
      }
      codes |= group_code(any, bit_length(spread)) << 8 * group;
    }
    return {codes};
  }

  BITFOLD_DEVICE void pack_groups(const GroupLayout<Warp>& layout, std::uint32_t* out) {
    if (layout.byte_count % 4 != 0) Warp::once([&] { out[layout.byte_count / 4] = 0; });
    LaneWriter writer(out, layout.start.mine);
    with_words_per_step<Word>(layout.widest(), [&](auto step) {
      BITFOLD_UNROLL
      for (unsigned group = 0; group < kLaneGroups; ++group) {
        pack_group<step()>(words_ + group * kGroupValues, layout.code(0, group), writer);
      }
    });
    writer.finish();
  }

  BITFOLD_DEVICE void unpack_groups(const GroupLayout<Warp>& layout, const std::uint32_t* in) {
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
  static constexpr unsigned kWordSize = sizeof(Word) / 4;

  BITFOLD_DEVICE static bool has_row(std::uint32_t rows, unsigned row) { return (rows & 1U << row) != 0; }

  BITFOLD_DEVICE static constexpr unsigned trailing_zeros(unsigned row) {
    return (row & 1) != 0 ? 0 : (row & 2) != 0 ? 1 : (row & 4) != 0 ? 2 : (row & 8) != 0 ? 3 : 4;
  }

  /// Calls f(row, address) for this lane. An address is linear in the bits of the row, so the step to the
  /// next row depends only on how far the carry runs.
  template <class Element, class F>
  BITFOLD_DEVICE void for_each_row(Element* first, Xyz strides, F f) const {
    Element* at = first + Warp::lane() * strides.x;
    int steps[5];
    int carried = 0;
    BITFOLD_UNROLL
    for (unsigned bit = 0; bit < 5; ++bit) {
      const auto weight = static_cast<int>(shape.place(kLanes << bit).dot(strides));
      steps[bit] = weight - carried;
      carried += weight;
    }
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      if (row > 0) at += steps[trailing_zeros(row)];
      f(row, at);
    }
  }

  template <bool Accumulate>
  BITFOLD_DEVICE void sweep_yz() {
    if (shape.is_line()) return;
    arrange_by_rows();
    const unsigned y_bit = shape.x_log2 - kLanesLog2;
    sweep_axis<Accumulate>(y_bit, shape.y_log2);
    if (shape.z_log2() > 0) sweep_axis<Accumulate>(y_bit + shape.y_log2, 5);
  }

  /// Along the axis that `bit_count` bits of the row number stand for, from `first_bit`.
  template <bool Accumulate>
  BITFOLD_DEVICE void sweep_axis(unsigned first_bit, unsigned bit_count) {
    with_constant<0, 4>(first_bit, [&](auto stride_log2) {
      constexpr unsigned kStride = 1U << stride_log2();
      BITFOLD_UNROLL
      for (unsigned i = kStride; i < kRows; ++i) {
        const unsigned row = Accumulate ? i : kRows - 1 + kStride - i;
        const unsigned zeros = trailing_zeros(row / kStride);
        if (zeros > 0 && zeros >= bit_count) continue;
        words_[row] += Accumulate ? words_[row - kStride] : 0 - words_[row - kStride];
      }
    });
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
    for_each_run(true, [&](auto run, unsigned position, bool) {
      const unsigned line = run.kLength == 32 ? 0 : (Warp::lane() >> (shape.x_log2 - 4)) * 2 + run.kLine;
      const Xyz at = shape.place(line << shape.x_log2 | position * run.kLength);
      const int inside = at.y < extent.y && at.z < extent.z ? static_cast<int>(extent.x - at.x) : 0;
      BITFOLD_UNROLL
      for (int i = 0; i < int{run.kLength}; ++i) {
        if (i >= inside) words_[run.at(i)] = 0;
      }
    });
  }

  /// Calls f(row, slot): the word of scratch at which the lane that holds it by groups expects it.
  template <class F>
  BITFOLD_DEVICE void for_each_slot(std::uint32_t* scratch, F f) const {
    const unsigned lane = Warp::lane();
    std::uint32_t* mine =
        scratch + (shape.is_line() ? lane : lane / 16 * kLanePitch + lane / 4 % 4 * 8 + lane % 4);
    with_constant<0, 5>(shape.x_log2 - kLanesLog2, [&](auto x_bits) {
      constexpr unsigned kRowsInLine = 1U << x_bits();
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) {
        const unsigned line = row / kRowsInLine;
        const unsigned lane_pair = line / 2 * kRowsInLine + row % kRowsInLine;
        f(row, mine[kRowsInLine == kRows ? row * kLanePitch : 2 * lane_pair * kLanePitch + line % 2 * 4]);
      }
    });
  }

  template <unsigned Half>
  BITFOLD_DEVICE std::uint32_t half(unsigned i) const {
    return static_cast<std::uint32_t>(words_[i] >> 32 * Half);
  }

  template <unsigned Half>
  BITFOLD_DEVICE void set_half(unsigned i, std::uint32_t bits) {
    words_[i] = (words_[i] & ~(Word{~0U} << 32 * Half)) | Word{bits} << 32 * Half;
  }

  template <bool ToGroups, unsigned Half>
  BITFOLD_DEVICE void move_half(std::uint32_t* scratch) {
    auto* quads = reinterpret_cast<uint4*>(scratch + Warp::lane() * kLanePitch);
    Warp::sync();
    if constexpr (ToGroups) {
      for_each_slot(scratch, [&](unsigned row, std::uint32_t& slot) { slot = half<Half>(row); });
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kRows; i += 4) {
        const uint4 quad = quads[i / 4];
        set_half<Half>(i, quad.x);
        set_half<Half>(i + 1, quad.y);
        set_half<Half>(i + 2, quad.z);
        set_half<Half>(i + 3, quad.w);
      }
    } else {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kRows; i += 4) {
        quads[i / 4] = {half<Half>(i), half<Half>(i + 1), half<Half>(i + 2), half<Half>(i + 3)};
      }
      Warp::sync();
      for_each_slot(scratch, [&](unsigned row, const std::uint32_t& slot) { set_half<Half>(row, slot); });
    }
  }

  /// Where the record reaches into the scratch, that part waits in local memory.
  template <bool ToGroups>
  BITFOLD_DEVICE void rearrange() {
    if (by_groups_ == ToGroups) return;
    by_groups_ = ToGroups;
    constexpr unsigned kScratchStart = kBufferWords - kScratchWords;
    std::uint32_t* scratch = record.buffer() + kScratchStart;
    const unsigned saved_rows = divide_up(greater(record.top(), kScratchStart) - kScratchStart, kLanes);
    std::uint32_t saved[kLanePitch];
    Warp::sync();
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < saved_rows; ++i) saved[i] = scratch[i * kLanes + Warp::lane()];
    move_half<ToGroups, 0>(scratch);
    if constexpr (kWordSize == 2) move_half<ToGroups, 1>(scratch);
    Warp::sync();
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < saved_rows; ++i) scratch[i * kLanes + Warp::lane()] = saved[i];
    Warp::sync();
  }

  BITFOLD_DEVICE void arrange_by_rows() { rearrange<false>(); }
  BITFOLD_DEVICE void arrange_by_groups() { rearrange<true>(); }

  Word words_[kRows];
  bool by_groups_ = false;
};

}  // namespace bitfold::cuda

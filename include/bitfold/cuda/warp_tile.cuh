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

/// The end of the record's buffer doubles as room to rearrange in. `KeptWords` before that hold what most
/// tiles have pushed by then; more of a record is moved aside and back.
template <class Word, unsigned KeptWords = 20>
class WarpTile : public TileState<Word, Warp> {
  using State = TileState<Word, Warp>;
  static constexpr unsigned kRowPitch = 36;
  static constexpr unsigned kScratchWords = kRows * kRowPitch;

 public:
  using Mask = typename State::Mask;
  using State::extent;
  using State::record;
  using State::shape;

  /// The size of the record's buffer, which must be shared memory aligned to 16 bytes.
  static constexpr unsigned kBufferWords =
      greater<unsigned>(kScratchWords + KeptWords, kTileValues * sizeof(Word) / 4 + kRecordSlackWords);

  BITFOLD_DEVICE void load(const void* first, const Strides& strides) {
    read_rows<GlobalCursor>(first, strides);
  }
  BITFOLD_DEVICE void store(void* first, const Strides& strides) { write_rows<GlobalCursor>(first, strides); }
  BITFOLD_DEVICE void load_raw(const std::uint32_t* in) { read_rows<SharedCursor>(in, this->raw_strides()); }
  BITFOLD_DEVICE void store_raw(std::uint32_t* out) { write_rows<SharedCursor>(out, this->raw_strides()); }

  /// After this, storing does not touch the record's buffer.
  BITFOLD_DEVICE void arrange_by_rows() { rearrange<false>(); }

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
  BITFOLD_DEVICE bool all(Predicate predicate) const {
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
    const std::uint32_t* in = record.pop(count * kWordSize) + start.mine * kWordSize;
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

  /// Calls f(row, cursor) for this lane.
  template <class Cursor, class F>
  BITFOLD_DEVICE void for_each_row(Cursor cursor, const Strides& strides, F f) const {
    cursor.advance(static_cast<int>(Warp::lane() * strides.x));
    const Strides steps = strides;  // `f` might write to it, for all that the compiler knows.
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      if (row > 0) cursor.advance(steps.row_steps[trailing_zeros(row)]);
      f(row, cursor);
    }
  }

  template <template <class> class Cursor>
  BITFOLD_DEVICE void read_rows(const void* first, const Strides& strides) {
    by_groups_ = false;
    with_storage<Word>(this->type, [&](auto element) {
      const Cursor<const decltype(element)> source{static_cast<const decltype(element)*>(first)};
      if (BITFOLD_MOSTLY(this->is_whole())) {
        for_each_row(source, strides, [&](unsigned row, auto at) { words_[row] = widened<Word>(at.read()); });
        return;
      }
      const auto padding = widened<Word>(source.read());
      const std::uint32_t inside = this->inside().mine;
      for_each_row(source, strides, [&](unsigned row, auto at) {
        words_[row] = has_row(inside, row) ? widened<Word>(at.read()) : padding;
      });
    });
  }

  template <template <class> class Cursor>
  BITFOLD_DEVICE void write_rows(void* first, const Strides& strides) {
    arrange_by_rows();
    with_unsigned_storage<Word>(this->type, [&](auto element) {
      using Element = decltype(element);
      const Cursor<Element> target{static_cast<Element*>(first)};
      if (BITFOLD_MOSTLY(this->is_whole())) {
        for_each_row(target, strides,
                     [&](unsigned row, auto at) { at.write(static_cast<Element>(words_[row])); });
        return;
      }
      const std::uint32_t inside = this->inside().mine;
      for_each_row(target, strides, [&](unsigned row, auto at) {
        if (has_row(inside, row)) at.write(static_cast<Element>(words_[row]));
      });
    });
  }

  template <bool Accumulate>
  BITFOLD_DEVICE void sweep_yz() {
    if (shape.is_line()) return;
    arrange_by_rows();
    const unsigned y_bit = shape.x_log2 - kLanesLog2;
    with_constant<0, 4>(y_bit, [&](auto bit) { sweep_axis<Accumulate, bit()>(shape.y_log2); });
    // Counted from the top, so that the usual depths are tested first.
    if (shape.z_log2() > 0)
      with_constant<1, 4>(shape.z_log2(), [&](auto bits) { sweep_axis<Accumulate, 5 - bits()>(bits()); });
  }

  /// Along the axis that `bit_count` bits of the row number stand for, from `FirstBit`.
  template <bool Accumulate, unsigned FirstBit>
  BITFOLD_DEVICE void sweep_axis(unsigned bit_count) {
    constexpr Word kSign = Accumulate ? 1 : ~Word{0};
    constexpr unsigned kStride = 1U << FirstBit;
    BITFOLD_UNROLL
    for (unsigned i = kStride; i < kRows; ++i) {
      const unsigned row = Accumulate ? i : kRows - 1 + kStride - i;
      const unsigned zeros = trailing_zeros(row / kStride);
      const bool has_previous = zeros == 0 || zeros < bit_count;
      if constexpr (kWordSize == 1) {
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

  /// The index in the tile of the first word of one of this lane's two runs of 16.
  BITFOLD_DEVICE unsigned first_of_run(unsigned line) const {
    const unsigned x = shape.sides().x;
    return Warp::lane() * 32 - (Warp::lane() * 16 & (x - 1)) + line * x;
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

  /// Where a row lies in the scratch. The pitch, and reversing every other four rows, keep both
  /// arrangements free of bank conflicts for every shape.
  BITFOLD_DEVICE static constexpr unsigned row_start(unsigned row) {
    return (row ^ (row & 4) * 3 / 4) * kRowPitch;
  }

  /// Calls f(register, quad) for each four words that this lane holds when arranged by groups.
  template <class F>
  BITFOLD_DEVICE void for_each_quad(std::uint32_t* scratch, F f) const {
    const bool is_line = shape.is_line();
    const unsigned first = is_line ? Warp::lane() * 32 : first_of_run(0);
    const unsigned second = is_line ? first + 4 : first + shape.sides().x;
    uint4* halves[2] = {reinterpret_cast<uint4*>(scratch + row_start(first / kLanes) + first % kLanes),
                        reinterpret_cast<uint4*>(scratch + row_start(second / kLanes) + second % kLanes)};
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kRows; i += 4) f(i, halves[i / 4 % 2][i / 8 * (is_line ? 2 : 1)]);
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
    std::uint32_t* column = scratch + Warp::lane();
    if constexpr (ToGroups) {
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) column[row_start(row)] = half<Half>(row);
      Warp::sync();
      for_each_quad(scratch, [&](unsigned i, uint4 quad) {
        set_half<Half>(i, quad.x);
        set_half<Half>(i + 1, quad.y);
        set_half<Half>(i + 2, quad.z);
        set_half<Half>(i + 3, quad.w);
      });
    } else {
      for_each_quad(scratch, [&](unsigned i, uint4& quad) {
        quad = {half<Half>(i), half<Half>(i + 1), half<Half>(i + 2), half<Half>(i + 3)};
      });
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) set_half<Half>(row, column[row_start(row)]);
    }
    Warp::sync();
  }

  /// Where the record reaches into the scratch, that part waits in local memory.
  template <bool ToGroups>
  BITFOLD_DEVICE void rearrange() {
    if (by_groups_ == ToGroups) return;
    by_groups_ = ToGroups;
    constexpr unsigned kScratchStart = kBufferWords - kScratchWords;
    std::uint32_t* scratch = record.buffer() + kScratchStart;
    const unsigned saved_rows = divide_up(greater(record.top(), kScratchStart) - kScratchStart, kLanes);
    std::uint32_t saved[kRowPitch];
    Warp::sync();
    if (BITFOLD_RARELY(saved_rows > 0)) {
      BITFOLD_NO_UNROLL
      for (unsigned i = 0; i < saved_rows; ++i) saved[i] = scratch[i * kLanes + Warp::lane()];
      Warp::sync();
    }
    move_half<ToGroups, 0>(scratch);
    if constexpr (kWordSize == 2) move_half<ToGroups, 1>(scratch);
    if (BITFOLD_RARELY(saved_rows > 0)) {
      BITFOLD_NO_UNROLL
      for (unsigned i = 0; i < saved_rows; ++i) scratch[i * kLanes + Warp::lane()] = saved[i];
      Warp::sync();
    }
  }

  BITFOLD_DEVICE void arrange_by_groups() { rearrange<true>(); }

  Word words_[kRows];
  bool by_groups_ = false;
};

}  // namespace bitfold::cuda

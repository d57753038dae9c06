// A tile in the registers of one warp, 32 words a lane, in one of two arrangements:
//
//   by rows     Register r holds row r. Global accesses coalesce, and y and z run within a lane.
//   by groups   A lane holds its four groups: 16 words along x in each of two lines, or 32 in a tile that
//               is one line. So x runs mostly within a lane.
//
// Each operation first takes the arrangement that it needs, by way of shared memory. Registers are only
// ever indexed by constants, and so whatever depends on the tile's shape is a branch that all lanes share.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "bitfold/engine/tile.hpp"

namespace bitfold::cuda {

/// The end of the record's buffer doubles as room to rearrange in. `KeptWords` before that hold what most
/// tiles have pushed by then; more of a record is moved aside and back.
template <class Word, unsigned KeptWords>
class WarpRegisters : public TileState<Word, Warp> {
  using State = TileState<Word, Warp>;
  static constexpr unsigned kRowPitch = 36;
  static constexpr unsigned kScratchWords = kRows * kRowPitch;

 public:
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

 protected:
  static constexpr unsigned kWordSize = sizeof(Word) / 4;

  BITFOLD_DEVICE static bool has_row(std::uint32_t rows, unsigned row) { return (rows & 1U << row) != 0; }

  BITFOLD_DEVICE static constexpr unsigned trailing_zeros(unsigned row) {
    return (row & 1) != 0 ? 0 : (row & 2) != 0 ? 1 : (row & 4) != 0 ? 2 : (row & 8) != 0 ? 3 : 4;
  }

  /// The index in the tile of the first word of one of this lane's two runs of 16.
  BITFOLD_DEVICE unsigned first_of_run(unsigned line) const {
    const unsigned x = shape.sides().x;
    return Warp::lane() * 32 - (Warp::lane() * 16 & (x - 1)) + line * x;
  }

  BITFOLD_DEVICE void arrange_by_groups() { rearrange<true>(); }

  Word words_[kRows];
  bool by_groups_ = false;

 private:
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

  /// The same for a whole tile. Where it is one stretch of memory, its addresses cost no instructions.
  template <class Cursor, class F>
  BITFOLD_DEVICE void for_each_whole_row(Cursor cursor, const Strides& strides, F f) const {
    if (!shape.is_line() || strides.x != 1) return for_each_row(cursor, strides, f);
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row)
      f(row, Cursor{cursor.at + Warp::lane() + std::size_t{row} * kLanes});
  }

  template <template <class> class Cursor>
  BITFOLD_DEVICE void read_rows(const void* first, const Strides& strides) {
    by_groups_ = false;
    with_storage<Word>(this->type, [&](auto element) {
      const Cursor<const decltype(element)> source{static_cast<const decltype(element)*>(first)};
      if (BITFOLD_MOSTLY(this->is_whole())) {
        for_each_whole_row(source, strides,
                           [&](unsigned row, auto at) { words_[row] = widened<Word>(at.read()); });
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
        for_each_whole_row(target, strides,
                           [&](unsigned row, auto at) { at.write(static_cast<Element>(words_[row])); });
        return;
      }
      const std::uint32_t inside = this->inside().mine;
      for_each_row(target, strides, [&](unsigned row, auto at) {
        if (has_row(inside, row)) at.write(static_cast<Element>(words_[row]));
      });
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
};

}  // namespace bitfold::cuda

// A tile in the registers of one warp, 32 words a lane, in one of three arrangements:
//
//   by rows     Register r holds row r. Global accesses coalesce, and y and z run within a lane.
//   by groups   A lane holds its four groups: 16 words along x in each of two lines, or 32 in a tile that
//               is one line. So x runs mostly within a lane.
//   by bundles  A lane holds the two or four narrow values of each 32 bits that it loads or stores. Only
//               kernels for one narrow type have this, and only for whole lines.
//
// Each operation first takes the arrangement that it needs, by way of shared memory. Registers are only
// ever indexed by constants, and so whatever depends on the tile's shape is a branch that all lanes share.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "bitfold/engine/tile.hpp"

namespace bitfold::cuda {

/// The end of the record's buffer doubles as room to rearrange in. `KeptWords` before that hold what most
/// tiles have pushed by then; more of a record is moved aside and back. `Narrow` is the unsigned type of the
/// elements, where they are to be arranged by bundles.
template <class Word, unsigned KeptWords, class Narrow>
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
    if constexpr (kCanBundle) {
      if (BITFOLD_MOSTLY(lies_in_bundles(first, strides))) {
        typename State::template Bundles<Narrow> loaded;
        BITFOLD_UNROLL
        for (unsigned i = 0; i < loaded.size(); ++i)
          loaded[i].mine = __ldg(static_cast<const std::uint32_t*>(first) + Warp::lane() + i * kLanes);
        return with_storage<Word>(this->type, [&](auto element) { untie<decltype(element)>(loaded); });
      }
    }
    read_rows<GlobalCursor>(first, strides);
  }

  /// After this, storing there does not touch the record's buffer.
  BITFOLD_DEVICE void prepare_store(const void* first, const Strides& strides) {
    if (!kCanBundle || BITFOLD_RARELY(!by_bundles_ || !lies_in_bundles(first, strides))) arrange_by_rows();
  }

  BITFOLD_DEVICE void store(void* first, const Strides& strides) {
    prepare_store(first, strides);
    if constexpr (kCanBundle) {
      if (BITFOLD_MOSTLY(by_bundles_)) {
        const auto tied = tie();
        BITFOLD_UNROLL
        for (unsigned i = 0; i < tied.size(); ++i)
          __stcs(static_cast<std::uint32_t*>(first) + Warp::lane() + i * kLanes, tied[i].mine);
        return;
      }
    }
    write_rows<GlobalCursor>(first, strides);
  }

  BITFOLD_DEVICE void load_raw(const std::uint32_t* in) { read_rows<SharedCursor>(in, this->raw_strides()); }
  BITFOLD_DEVICE void store_raw(std::uint32_t* out) {
    arrange_by_rows();
    write_rows<SharedCursor>(out, this->raw_strides());
  }

  BITFOLD_DEVICE void arrange_by_rows() {
    leave_bundles();
    rearrange<false>();
  }

  /// The same for words that are about to be overwritten.
  BITFOLD_DEVICE void discard() { by_groups_ = by_bundles_ = false; }

  template <class Element>
  BITFOLD_DEVICE auto bundles() {
    if constexpr (kCanBundle && std::is_same_v<Element, Narrow>) {
      if (BITFOLD_MOSTLY(by_bundles_)) return tie();
    }
    arrange_by_rows();
    typename State::template Bundles<Element> tied;
    with_scratch([&](std::uint32_t* scratch) {
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row)
        reinterpret_cast<Element*>(scratch)[row * kLanes + Warp::lane()] = static_cast<Element>(words_[row]);
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned i = 0; i < tied.size(); ++i) tied[i].mine = scratch[i * kLanes + Warp::lane()];
    });
    return tied;
  }

  template <class Element>
  BITFOLD_DEVICE void set_bundles(const typename State::template Bundles<Element>& tied) {
    if constexpr (kCanBundle && std::is_same_v<Element, Narrow>) return untie<Element>(tied);
    discard();
    with_scratch([&](std::uint32_t* scratch) {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < tied.size(); ++i) scratch[i * kLanes + Warp::lane()] = tied[i].mine;
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row)
        words_[row] = reinterpret_cast<const Element*>(scratch)[row * kLanes + Warp::lane()];
    });
  }

 protected:
  static constexpr unsigned kWordSize = sizeof(Word) / 4;
  static constexpr bool kCanBundle = sizeof(Narrow) < 4;

  BITFOLD_DEVICE static bool has_row(std::uint32_t rows, unsigned row) { return (rows & 1U << row) != 0; }

  BITFOLD_DEVICE static constexpr unsigned trailing_zeros(unsigned row) {
    return (row & 1) != 0 ? 0 : (row & 2) != 0 ? 1 : (row & 4) != 0 ? 2 : (row & 8) != 0 ? 3 : 4;
  }

  /// The index in the tile of the first word of one of this lane's two runs of 16.
  BITFOLD_DEVICE unsigned first_of_run(unsigned line) const {
    const unsigned x = shape.sides().x;
    return Warp::lane() * 32 - (Warp::lane() * 16 & (x - 1)) + line * x;
  }

  BITFOLD_DEVICE void arrange_by_groups() {
    leave_bundles();
    rearrange<true>();
  }

  /// Calls f(scratch), which has room for 32 bits of each word. Where the record reaches into it, that part
  /// waits in local memory.
  template <class F>
  BITFOLD_DEVICE void with_scratch(F f) {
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
    f(scratch);
    Warp::sync();
    if (BITFOLD_RARELY(saved_rows > 0)) {
      BITFOLD_NO_UNROLL
      for (unsigned i = 0; i < saved_rows; ++i) scratch[i * kLanes + Warp::lane()] = saved[i];
      Warp::sync();
    }
  }

  /// Calls f(scratch, shift) for each 32 bits of the words in turn.
  template <class F>
  BITFOLD_DEVICE void through_scratch(F f) {
    with_scratch([&](std::uint32_t* scratch) {
      f(scratch, 0);
      if constexpr (kWordSize == 2) {
        Warp::sync();
        f(scratch, 32);
      }
    });
  }

  BITFOLD_DEVICE std::uint32_t half(unsigned i, unsigned shift) const {
    return static_cast<std::uint32_t>(words_[i] >> shift);
  }

  BITFOLD_DEVICE void set_half(unsigned i, unsigned shift, std::uint32_t bits) {
    words_[i] = (words_[i] & ~(Word{~0U} << shift)) | Word{bits} << shift;
  }

  Word words_[kRows];
  bool by_groups_ = false;
  bool by_bundles_ = false;

 private:
  static constexpr unsigned kBundleValues = kCanBundle ? 4 / sizeof(Narrow) : 1;

  BITFOLD_DEVICE bool lies_in_bundles(const void* first, const Strides& strides) const {
    return this->is_whole() && this->is_all_wanted() && shape.is_line() && strides.x == 1 &&
           reinterpret_cast<std::uintptr_t>(first) % 4 == 0;
  }

  template <class Element>
  BITFOLD_DEVICE void untie(const typename State::template Bundles<Narrow>& tied) {
    by_groups_ = false;
    by_bundles_ = true;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kRows; ++i) {
      words_[i] = widened<Word>(
          static_cast<Element>(tied[i / kBundleValues].mine >> i % kBundleValues * kBitsOf<Narrow>));
    }
  }

  BITFOLD_DEVICE auto tie() const {
    typename State::template Bundles<Narrow> tied;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < tied.size(); ++i) {
      const Word* words = words_ + i * kBundleValues;
      if constexpr (kBundleValues == 2) {
        tied[i].mine = __byte_perm(words[0], words[1], 0x5410);
      } else {
        tied[i].mine =
            __byte_perm(__byte_perm(words[0], words[1], 0x40), __byte_perm(words[2], words[3], 0x40), 0x5410);
      }
    }
    return tied;
  }

  BITFOLD_DEVICE void leave_bundles() {
    if (!kCanBundle || !by_bundles_) return;
    by_bundles_ = false;
    with_scratch([&](std::uint32_t* scratch) {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kRows; ++i)
        scratch[(i / kBundleValues * kLanes + Warp::lane()) * kBundleValues + i % kBundleValues] = half(i, 0);
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) words_[row] = scratch[row * kLanes + Warp::lane()];
    });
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
    discard();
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
    with_unsigned_storage<Word>(this->type, [&](auto element) {
      using Element = decltype(element);
      const Cursor<Element> target{static_cast<Element*>(first)};
      if (BITFOLD_MOSTLY(this->is_whole() && this->is_all_wanted())) {
        for_each_whole_row(target, strides,
                           [&](unsigned row, auto at) { at.write(static_cast<Element>(words_[row])); });
        return;
      }
      const std::uint32_t inside = this->wanted().mine;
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

  template <bool ToGroups>
  BITFOLD_DEVICE void rearrange() {
    if (by_groups_ == ToGroups) return;
    by_groups_ = ToGroups;
    through_scratch([&](std::uint32_t* scratch, unsigned shift) {
      std::uint32_t* column = scratch + Warp::lane();
      if constexpr (ToGroups) {
        BITFOLD_UNROLL
        for (unsigned row = 0; row < kRows; ++row) column[row_start(row)] = half(row, shift);
        Warp::sync();
        for_each_quad(scratch, [&](unsigned i, uint4 quad) {
          set_half(i, shift, quad.x);
          set_half(i + 1, shift, quad.y);
          set_half(i + 2, shift, quad.z);
          set_half(i + 3, shift, quad.w);
        });
      } else {
        for_each_quad(scratch, [&](unsigned i, uint4& quad) {
          quad = {half(i, shift), half(i + 1, shift), half(i + 2, shift), half(i + 3, shift)};
        });
        Warp::sync();
        BITFOLD_UNROLL
        for (unsigned row = 0; row < kRows; ++row) set_half(row, shift, column[row_start(row)]);
      }
    });
  }
};

}  // namespace bitfold::cuda

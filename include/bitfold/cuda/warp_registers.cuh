// A tile in the registers of one warp, 32 words a lane, in one of four arrangements:
//
//   by rows     Register r holds row r. Global accesses coalesce, and y and z run within a lane.
//   by groups   A lane holds its four groups: 16 words along x in each of two lines, or 32 in a tile that
//               is one line. So x runs mostly within a lane.
//   by strands  A lane holds 32 consecutive words. For a line, that is the same as by groups.
//   tied        Narrow values side by side; see warp_tied.cuh.
//
// Each operation first takes the arrangement that it needs, by way of shared memory. Registers are only
// ever indexed by constants, and so whatever depends on the tile's shape is a branch that all lanes share.
#pragma once

#include "bitfold/cuda/warp_rows.cuh"
#include "bitfold/cuda/warp_tied.cuh"
#include "bitfold/engine/strands.hpp"

namespace bitfold::cuda {

template <class Word, unsigned KeptWords, class Narrow>
class WarpRegisters : public TiedWords<Word, KeptWords, Narrow> {
  using Base = TiedWords<Word, KeptWords, Narrow>;
  using Base::by_strands_, Base::is_tied_;

 public:
  using Base::kCanTie, Base::record, Base::shape;

  static constexpr bool kWantsConstantWidths = true;

  /// `strides` are `Strides` or `ListedStrides`.
  BITFOLD_DEVICE void load(const void* first, const auto& strides) {
    if constexpr (kCanTie) {
      if (BITFOLD_MOSTLY(this->lies_in_bundles(first, strides)))
        return this->load_tied(static_cast<const std::uint32_t*>(first));
    }
    read_rows<GlobalCursor>(first, strides);
  }

  /// After this, storing there does not touch the record's buffer. A tile that can be tied needs it.
  BITFOLD_DEVICE void prepare_store(const void* first, const auto& strides) {
    if constexpr (kCanTie) {
      if (BITFOLD_MOSTLY((is_tied_ || by_groups_) && this->lies_in_bundles(first, strides))) {
        if (!is_tied_) this->tie_strands();
        return;
      }
    }
    arrange_by_rows();
  }

  BITFOLD_DEVICE void store(void* first, const auto& strides) {
    if constexpr (kCanTie) {
      if (BITFOLD_MOSTLY(is_tied_)) return this->store_tied(static_cast<std::uint32_t*>(first));
    } else {
      arrange_by_rows();
    }
    write_rows<GlobalCursor>(first, strides);
  }

  BITFOLD_DEVICE void load_raw(const std::uint32_t* in) { read_rows<SharedCursor>(in, this->raw_strides()); }
  BITFOLD_DEVICE void store_raw(std::uint32_t* out) {
    arrange_by_rows();
    write_rows<SharedCursor>(out, this->raw_strides());
  }

  BITFOLD_DEVICE void arrange_by_rows() {
    if constexpr (kCanTie) {
      if (is_tied_) this->template untie_as<Narrow>();
    }
    rearrange<false>();
  }

  /// The same for words that are about to be overwritten.
  BITFOLD_DEVICE void discard() { by_groups_ = by_strands_ = is_tied_ = false; }

  template <class Order = InOrder>
  BITFOLD_DEVICE Strands<Word, Warp> strands(Order order = {}) {
    if (!std::is_same_v<Order, InOrder> || !(by_strands_ || (by_groups_ && shape.is_line()))) {
      arrange_by_rows();
      swap_with_quads<true>(StrandQuads<Order>{order});
      mark_strands();
    }
    Strands<Word, Warp> strands;
    each_word<Warp>(strands, [&](Word& word, unsigned i, unsigned) { word = words_[i]; });
    return strands;
  }

  template <class Order = InOrder>
  BITFOLD_DEVICE void set_strands(const Strands<Word, Warp>& strands, Order order = {}) {
    discard();
    each_word<Warp>(strands, [&](Word word, unsigned i, unsigned) { words_[i] = word; });
    if constexpr (std::is_same_v<Order, InOrder>) {
      mark_strands();
    } else {
      swap_with_quads<false>(StrandQuads<Order>{order});
    }
  }

  template <class Body>
  BITFOLD_DEVICE void sweep(const Strands<std::uint32_t, Warp>& strands, Warp::Words delays, Body body) {
    discard();
    constexpr unsigned kRowPitch = Base::template kPitch<std::uint32_t>;
    this->template with_scratch<std::uint32_t>([&](std::uint32_t* scratch) BITFOLD_INLINED {
      std::uint32_t* strand = scratch + Warp::lane() * kRowPitch;
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kStrandValues; i += 4) {
        *reinterpret_cast<uint4*>(strand + i) = {strands[i].mine, strands[i + 1].mine, strands[i + 2].mine,
                                                 strands[i + 3].mine};
      }
      body([&](auto f) BITFOLD_INLINED {
        constexpr int kUnrolled = 7;
        // A bit for each step, and few enough at a time that they all become predicates at once.
        std::uint64_t due = std::uint64_t{low_ones(kStrandValues - 1)} << delays.mine;
        std::uint32_t* next = strand + 1 - delays.mine;
        Warp::Words word{};
        BITFOLD_NO_UNROLL
        for (int left = static_cast<int>(kStrandValues - 1 + Warp::max(delays)); left > 0;
             left -= kUnrolled) {
          const std::uint32_t soon = opaque(static_cast<std::uint32_t>(due));
          BITFOLD_UNROLL
          for (int i = 0; i < kUnrolled; ++i) {
            const bool is_due = (soon & 1U << i) != 0;
            if (is_due) word.mine = next[i];
            const Warp::Words result = f(word, [is_due](unsigned) { return is_due; });
            if (is_due) next[i] = result.mine;
          }
          due >>= kUnrolled;
          next += kUnrolled;
        }
      });
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) words_[row] = scratch[row * kRowPitch + Warp::lane()];
    });
  }

  /// Its loop is not unrolled, so the result waits in local memory.
  template <class Source>
  BITFOLD_DEVICE Strands<Word, Warp> gather(Source source) {
    Strands<Word, Warp> gathered;
    with_copy([&](const Word* words) {
      BITFOLD_NO_UNROLL
      for (unsigned row = 0; row < kRows; ++row) {
        const unsigned place = source(row, Warp::lane());
        gathered[row].mine = place < kTileValues ? words[place] : 0;
      }
    });
    return gathered;
  }

  template <class Element>
  BITFOLD_DEVICE auto bundles() {
    typename Base::template Bundles<Element> tied;
    if (BITFOLD_MOSTLY((std::is_same_v<Element, Narrow> && is_tied_))) {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < tied.size(); ++i) tied[i].mine = this->tied_row(i);
      return tied;
    }
    arrange_by_rows();
    this->template with_scratch<std::uint32_t>([&](std::uint32_t* scratch) {
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row)
        reinterpret_cast<Element*>(scratch)[row * kLanes + Warp::lane()] = static_cast<Element>(words_[row]);
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned i = 0; i < tied.size(); ++i) tied[i].mine = scratch[i * kLanes + Warp::lane()];
    });
    return tied;
  }

 protected:
  using Base::by_groups_, Base::untie, Base::words_;

  static constexpr unsigned kWordSize = sizeof(Word) / 4;

  BITFOLD_DEVICE static bool has_row(std::uint32_t rows, unsigned row) { return (rows & 1U << row) != 0; }

  /// The index in the tile of the first word of one of this lane's two runs of 16.
  BITFOLD_DEVICE unsigned first_of_run(unsigned line) const {
    const unsigned x = shape.sides().x;
    return Warp::lane() * 32 - (Warp::lane() * 16 & (x - 1)) + line * x;
  }

  BITFOLD_DEVICE void arrange_by_groups() {
    untie();
    if (BITFOLD_RARELY(by_strands_)) rearrange<false>();
    rearrange<true>();
  }

  /// Arranges by strands, and on the way gives each lane the word of any one place.
  BITFOLD_DEVICE Word to_strands_reading(unsigned place) {
    arrange_by_rows();
    Word word = 0;
    swap_with_quads<true>([&](Word* scratch, auto f) BITFOLD_INLINED {
      word = scratch[slot_of(place)];
      StrandQuads<InOrder>{}(scratch, f);
    });
    mark_strands();
    return word;
  }

  /// Calls f(the words by place, in the scratch).
  template <class F>
  BITFOLD_DEVICE void with_copy(F f) {
    arrange_by_rows();
    this->with_scratch([&](Word* scratch) {
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) scratch[row * kLanes + Warp::lane()] = words_[row];
      Warp::sync();
      f(scratch);
    });
  }

 private:
  struct alignas(16) Quad {
    Word words[4];
  };

  /// `for_each_row` of a whole tile. Where it is one stretch of memory, its addresses cost no instructions.
  template <class Cursor, class F>
  BITFOLD_DEVICE void for_each_whole_row(Cursor cursor, const auto& strides, F f) const {
    if (!shape.is_line() || strides.x != 1) return for_each_row(cursor, strides, f);
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row)
      f(row, Cursor{cursor.at + Warp::lane() + std::size_t{row} * kLanes});
  }

  template <template <class> class Cursor>
  BITFOLD_DEVICE void read_rows(const void* first, const auto& strides) {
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
      Warp::rejoin();
    });
  }

  template <template <class> class Cursor>
  BITFOLD_DEVICE void write_rows(void* first, const auto& strides) {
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

  /// Where a word lies in the scratch. The pitch, and reversing every other four rows, keep both arrangements
  /// of 32-bit words free of bank conflicts for every shape. A gap within each row does most of that for wide
  /// ones.
  BITFOLD_DEVICE static constexpr unsigned slot_of(unsigned row, unsigned lane) {
    constexpr unsigned kRowPitch = Base::template kPitch<Word>;
    if constexpr (sizeof(Word) == 8) return row * kRowPitch + lane + lane / 16 * (kRowPitch - kLanes);
    return (row ^ (row & 4) * 3 / 4) * kRowPitch + lane;
  }
  BITFOLD_DEVICE static unsigned slot_of(unsigned place) { return slot_of(place / kLanes, place % kLanes); }

  /// Calls f(register, quad) for each four words that this lane holds when arranged by groups.
  template <class F>
  BITFOLD_DEVICE void for_each_quad(Word* scratch, F f) const {
    if (shape.is_line() || by_strands_) return StrandQuads<InOrder>{}(scratch, f);
    const auto run = [&](unsigned line) {
      return reinterpret_cast<Quad*>(scratch + slot_of(first_of_run(line)));
    };
    Quad* runs[2] = {run(0), run(1)};
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kRows; i += 4) f(i, runs[i / 4 % 2][i / 8]);
  }

  /// The same for a strand whose words lie in the tile where `order` says.
  template <class Order>
  struct StrandQuads {
    Order order;

    template <class F>
    BITFOLD_DEVICE void operator()(Word* scratch, F f) const {
      const unsigned first = order(Warp::lane() * kStrandValues);
      const unsigned steps[3] = {order(4), order(8), order(16)};
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kRows; i += 4) {
        const unsigned place = first + (i / 4 % 2) * steps[0] + (i / 8 % 2) * steps[1] + (i / 16) * steps[2];
        f(i, *reinterpret_cast<Quad*>(scratch + slot_of(place)));
      }
    }
  };

  BITFOLD_DEVICE void mark_strands() {
    by_groups_ = true;
    by_strands_ = !shape.is_line();
  }

  template <bool ToGroups>
  BITFOLD_DEVICE void rearrange() {
    if (by_groups_ == ToGroups) return;
    by_groups_ = ToGroups;
    swap_with_quads<ToGroups>([&](Word* scratch, auto f) BITFOLD_INLINED { for_each_quad(scratch, f); });
    by_strands_ = false;
  }

  /// Between rows and the quads that `each_quad` names.
  template <bool ToQuads, class EachQuad>
  BITFOLD_DEVICE void swap_with_quads(EachQuad each_quad) {
    this->with_scratch([&](Word* scratch) {
      Word* column = scratch + slot_of(0, Warp::lane());
      if constexpr (ToQuads) {
        BITFOLD_UNROLL
        for (unsigned row = 0; row < kRows; ++row) column[slot_of(row, 0)] = words_[row];
        Warp::sync();
        each_quad(scratch, [&](unsigned i, Quad quad) {
          BITFOLD_UNROLL
          for (unsigned k = 0; k < 4; ++k) words_[i + k] = quad.words[k];
        });
      } else {
        each_quad(scratch, [&](unsigned i, Quad& quad) {
          if constexpr (sizeof(Word) == 4) {
            quad = {words_[i], words_[i + 1], words_[i + 2], words_[i + 3]};
          } else {
            // One by one: wider stores would tie the words to neighbouring registers, and some then spill.
            BITFOLD_UNROLL
            for (unsigned k = 0; k < 4; ++k) static_cast<volatile Word&>(quad.words[k]) = words_[i + k];
          }
        });
        Warp::sync();
        BITFOLD_UNROLL
        for (unsigned row = 0; row < kRows; ++row) words_[row] = column[slot_of(row, 0)];
      }
    });
  }
};

}  // namespace bitfold::cuda

// A tile in a CPU's first cache, in canonical order. engine/tile.hpp has the contract. Highway includes this
// file once for each SIMD target, so the loops over a stage's scalar functions are vectorised for each.
#if defined(BITFOLD_CPU_SIMD_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_TILE_INL
#undef BITFOLD_CPU_SIMD_TILE_INL
#else
#define BITFOLD_CPU_SIMD_TILE_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <utility>

#include "cpu/simd_axes-inl.hpp"
#include "cpu/simd_pack-inl.hpp"
#include "cpu/simd_unpack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {

template <class Word>
class SimdTile : public TileState<Word, HostWarp> {
  using State = TileState<Word, HostWarp>;

 public:
  using Mask = typename State::Mask;
  using State::extent;
  using State::record;
  using State::shape;

  Lookahead<Word> lookahead;

  HWY_NOINLINE void load(const void* first, Xyz strides) {
    with_storage<Word>(this->type, [&]<class Element>(Element) HWY_ATTR {
      const auto* source = static_cast<const std::byte*>(first);
      if (!this->is_whole()) set(read<Element>(source));
      transfer<Element>(source, strides);
    });
  }

  void load_raw(const std::uint32_t* in) { load(in, this->raw_strides()); }
  void store_raw(std::uint32_t* out) { store(out, this->raw_strides()); }

  HWY_NOINLINE void store(void* first, Xyz strides) {
    lookahead.fetch_share();
    with_unsigned_storage<Word>(this->type, [&]<class Element>(Element) HWY_ATTR {
      if (!this->is_all_wanted()) {
        for (std::size_t i = this->wanted_begin; i < lesser(this->wanted_end, extent.x); ++i)
          transfer_run<Element, 1>(std::as_const(words_) + i,
                                   static_cast<std::byte*>(first) + sizeof(Element) * i);
        return;
      }
      transfer<Element>(static_cast<std::byte*>(first), strides);
    });
  }

  [[nodiscard]] bool is_constant() const {
    if (words_[0] != words_[kTileValues - 1] || words_[0] != words_[kTileValues / 2 + 1]) return false;
    Word differences = 0;
    for (const Word word : words_) differences |= word ^ words_[0];
    return differences == 0;
  }

  void set(Word value) { std::fill_n(words_, kTileValues, value); }

  template <class F>
  HWY_NOINLINE void map(F f) {
    lookahead.fetch_share();
    for (Word& word : words_) word = f(word);
  }

  template <class F, class Op>
  auto fold(F f, Op op) {
    return fold_rows(*this, f, op);
  }

  template <class F>
  HWY_NOINLINE HWY_FLATTEN void each_place(unsigned count, F f) {
    for (unsigned place = 0; place < count; ++place) f(words_[place], place);
  }

  template <class Element>
  HWY_NOINLINE auto bundles() const {
    typename State::template Bundles<Element> tied;
    transfer_run<Element, kTileValues>(words_, reinterpret_cast<std::byte*>(&tied));
    return tied;
  }

  template <class Element>
  HWY_NOINLINE void set_bundles(const typename State::template Bundles<Element>& tied) {
    transfer_run<Element, kTileValues>(words_, reinterpret_cast<const std::byte*>(&tied));
  }

  template <class Predicate>
  [[nodiscard]] HWY_NOINLINE HWY_FLATTEN Mask where_next(Predicate predicate) const {
    Mask ends{};
    for (std::size_t row = 0; row < kRows; ++row) {
      const Word* words = words_ + row * kLanes;
      const unsigned lanes = row + 1 < kRows ? kLanes : kLanes - 1;
      for (unsigned lane = 0; lane < lanes; ++lane)
        ends[lane] |= std::uint32_t{predicate(words[lane], words[lane + 1])} << row;
    }
    return ends;
  }

  HWY_NOINLINE void keep(const Mask& mask) {
    const Mask bitmap = Masks<SimdTile>::transposed(mask);
    Word* out = words_;
    for (std::size_t row = 0; row < kRows; ++row) {
      for (std::uint32_t lanes = bitmap[row]; lanes != 0; lanes &= lanes - 1)
        *out++ = words_[row * kLanes + lowest_one(lanes)];
    }
    std::fill(out, words_ + kTileValues, words_[0]);
  }

  /// From the back, so that no word is overwritten before its last use.
  HWY_NOINLINE void spread(const Mask& ends) {
    const Mask bitmap = Masks<SimdTile>::transposed(ends);
    std::size_t rank = HostWarp::sum(Masks<SimdTile>::counts(ends));
    for (std::size_t row = kRows; row-- > 0;) {
      Word* out = words_ + row * kLanes;
      if (bitmap[row] == 0) {
        std::fill_n(out, kLanes, Word{words_[rank]});
        continue;
      }
#pragma GCC unroll 32
      for (int lane = kLanes - 1; lane >= 0; --lane) out[lane] = words_[rank -= bitmap[row] >> lane & 1];
    }
  }

  [[nodiscard]] HWY_NOINLINE Mask named_places() const {
    Mask named{};
    for (unsigned i = 0; i < extent.x; ++i)
      named[(words_[i] - 1) % kLanes] |= 1U << (words_[i] - 1) / kLanes % kRows;
    return named;
  }

  template <class Predicate>
  [[nodiscard]] HWY_NOINLINE bool all(Predicate predicate) {
    lookahead.fetch_share();
    Word failures = 0;
    for (const Word word : words_) failures |= predicate(word) ? 0 : ~Word{0};
    return failures == 0;
  }

  template <class F, class Predicate>
  Mask map_unless(F f, Predicate predicate) {
    return where([f, predicate](Word& word) {
      const bool is_kept = predicate(word);
      const Word mapped = f(word);
      word = is_kept ? word : mapped;
      return is_kept;
    });
  }

  template <class Predicate>
  HWY_NOINLINE HWY_FLATTEN Mask where(Predicate predicate) {
    lookahead.fetch_share();
    std::array<Word, kLanes> rows{};
    for (unsigned row = kRows; row-- > 0;) {
      Word* words = words_ + std::size_t{row} * kLanes;
      for (unsigned lane = 0; lane < kLanes; ++lane)
        rows[lane] = 2 * rows[lane] + (predicate(words[lane]) ? 1 : 0);
    }
    return HostWarp::lanes([&](unsigned lane) { return static_cast<std::uint32_t>(rows[lane]); });
  }

  template <class F>
  HWY_NOINLINE void map_where(const Mask& mask, F f) {
    for_each_row_of(mask, [&](Word* words, unsigned, auto blend) {
      for (unsigned lane = 0; lane < kLanes; ++lane) words[lane] = blend(lane, f(words[lane]), words[lane]);
    });
  }

  [[nodiscard]] Word first_of(const Mask& mask) const {
    const unsigned lane = lowest_one(HostWarp::ballot([&](unsigned i) { return mask[i] != 0; }));
    return words_[lowest_one(mask[lane]) * kLanes + lane];
  }

  HWY_NOINLINE void fill(const Mask& mask, Word start) {
    if (shape.is_line()) {
      for_each_row_of(mask, [&](Word* words, unsigned row, auto) {
        Word last = row == 0 ? start : words[-1];
        for (unsigned lane = 0; lane < kLanes; ++lane)
          words[lane] = last = (mask[lane] >> row & 1) != 0 ? last : words[lane];
      });
      return;
    }
    const unsigned line = shape.sides().x;
    std::array<Word, kLanes> starts;
    starts.fill(start);
    for_each_row_of(mask, [&](Word* words, unsigned row, auto blend) {
      const Word* above = row * kLanes < line ? starts.data() : words - line;
#pragma GCC ivdep
      for (unsigned lane = 0; lane < kLanes; ++lane) words[lane] = blend(lane, above[lane], words[lane]);
    });
  }

  void list(const Mask& mask, const Mask& /*start*/, unsigned count) {
    if (std::uint32_t* out = record.push(count * kWordSize)) {
      for_each_listed(mask, out,
                      [](Word word, std::uint32_t* at) { Record<HostWarp>::store_word(at, word); });
    }
  }

  void unlist(const Mask& mask, const Mask& /*start*/, unsigned count) {
    for_each_listed(mask, record.pop(count * kWordSize), [](Word& word, const std::uint32_t* at) {
      word = Record<HostWarp>::load_word<Word>(at);
    });
  }

  void arrange_by_rows() {}
  void discard() {}
  [[nodiscard]] Word first() const { return words_[0]; }
  Word& at(unsigned row, unsigned lane) { return words_[std::size_t{row} * kLanes + lane]; }

  Word exchange_first(Word value) { return std::exchange(words_[0], value); }

  void difference_yz() {
    lookahead.fetch_share();
    Axes::difference_yz(words_, shape);
  }
  void accumulate_yz() {
    lookahead.fetch_share();
    Axes::accumulate_yz(words_, shape);
  }
  void difference_x(bool every_line) {
    lookahead.fetch_share();
    Axes::difference_x(words_, every_line ? kTileValues : shape.sides().x, shape.sides().x);
  }
  void accumulate_x(bool every_line) {
    lookahead.fetch_share();
    Axes::accumulate_x(words_, every_line ? kTileValues : shape.sides().x, shape.sides().x);
  }

  Mask group_codes() {
    if (!this->is_whole()) {
      const Mask inside = this->inside();
      map_where(HostWarp::lanes([&](unsigned lane) { return ~inside[lane]; }), [](Word) { return Word{0}; });
    }
    lookahead.fetch_share();
    return packer_.find_codes(words_, shape, lookahead);
  }
  // These two pass on copies, so that the compiler can drop the parts of the layout that only a GPU needs.
  void pack_groups(const GroupLayout<HostWarp>& layout, std::uint32_t* out) {
    const auto codes = std::bit_cast<Codes>(layout.codes);
    auto* bytes = reinterpret_cast<std::byte*>(out);
    lookahead.fetch_share();
    packer_.pack(words_, shape, codes.data(), layout.widest(), bytes, lookahead);
    std::memset(bytes + layout.byte_count, 0, 4);
  }
  void unpack_groups(const GroupLayout<HostWarp>& layout, const std::uint32_t* in) {
    const auto codes = std::bit_cast<Codes>(layout.codes);
    SimdUnpacker<Word>::unpack(words_, shape, codes.data(), layout.widest(),
                               reinterpret_cast<const std::byte*>(in), lookahead);
  }

 private:
  using Axes = SimdAxes<Word>;
  using Codes = std::array<std::uint8_t, kTileGroups>;
  static constexpr unsigned kWordSize = sizeof(Word) / 4;

  template <class Element>
  static HWY_INLINE Word read(const std::byte* at) {
    Element element;
    std::memcpy(&element, at, sizeof element);
    return static_cast<Word>(element);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
  }

  /// The compiler would make a call to `memmove` of a plain loop.
  template <std::size_t Bytes>
  static HWY_INLINE void copy(void* to, const void* from) {
    const hn::CappedTag<std::uint8_t, Bytes> tag;
    for (std::size_t i = 0; i < Bytes; i += hn::MaxLanes(tag))
      hn::StoreU(hn::LoadU(tag, static_cast<const std::uint8_t*>(from) + i), tag,
                 static_cast<std::uint8_t*>(to) + i);
  }

  template <class Element, std::size_t Length>
  static HWY_INLINE void transfer_run(Word* HWY_RESTRICT words, const std::byte* HWY_RESTRICT from) {
    if constexpr (sizeof(Element) == sizeof(Word) && Length > 1) {
      copy<Length * sizeof(Word)>(words, from);
    } else {
#pragma GCC ivdep
      for (std::size_t i = 0; i < Length; ++i) words[i] = read<Element>(from + sizeof(Element) * i);
    }
  }

  template <class Element, std::size_t Length>
  static HWY_INLINE void transfer_run(const Word* HWY_RESTRICT words, std::byte* HWY_RESTRICT to) {
    if constexpr (sizeof(Element) == sizeof(Word) && Length > 1) {
      copy<Length * sizeof(Word)>(to, words);
    } else {
#pragma GCC ivdep
      for (std::size_t i = 0; i < Length; ++i) {
        const auto element = static_cast<Element>(words[i]);
        std::memcpy(to + sizeof element * i, &element, sizeof element);
      }
    }
  }

  /// Loads the places inside the array if its bytes are const, and stores them if not.
  template <class Element, class Byte>
  HWY_INLINE void transfer(Byte* first, Xyz strides) {
    if (strides.x == 1 && extent.x >= kLanes) return transfer_in_runs<Element, kLanes>(first, strides);
    if constexpr (sizeof(Element) == sizeof(Word)) {
      if (strides.x == 1 && extent.x >= 8) return transfer_in_runs<Element, 8>(first, strides);
    }
    transfer_in_runs<Element, 1>(first, strides);
  }

  /// Takes each line in runs of one length, which vectorise. The last overlaps the one before it if need be.
  template <class Element, std::size_t Length, class Byte>
  HWY_INLINE void transfer_in_runs(Byte* first, Xyz strides) {
    using Held = std::conditional_t<std::is_const_v<Byte>, Word, const Word>;
    const Xyz sides = shape.sides();
    const Xyz inside = extent;
    const std::size_t last = inside.x - Length;
    const std::size_t step = sizeof(Element) * (Length == 1 ? strides.x : 1);
    for (unsigned z = 0; z < inside.z; ++z) {
      Held* line = words_ + std::size_t{z * sides.y} * sides.x;
      Byte* plane = first + sizeof(Element) * z * strides.z;
      for (std::size_t y = 0; y < inside.y; ++y, line += sides.x) {
        Byte* at = plane + sizeof(Element) * y * strides.y;
        for (std::size_t x = 0; x < inside.x; x += Length)
          transfer_run<Element, Length>(line + lesser(x, last), at + step * lesser(x, last));
      }
    }
  }

  /// Calls f(its words, row, blend) for each row that the mask touches. blend(lane, a, b) is a in the mask.
  template <class F>
  HWY_INLINE void for_each_row_of(const Mask& mask, F f) {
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

  template <class Cursor, class F>
  void for_each_listed(const Mask& mask, Cursor at, F f) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      for (std::uint32_t rows = mask[lane]; rows != 0; rows &= rows - 1, at += kWordSize) {
        f(words_[lowest_one(rows) * kLanes + lane], at);
      }
    }
  }

  alignas(64) Word words_[kTileValues];
  SimdPacker<Word> packer_;
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

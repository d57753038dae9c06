// A `HostTile` with the operations that need Highway. engine/tile.hpp has the contract. Highway includes this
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
#include "cpu/simd_moves-inl.hpp"
#include "cpu/simd_pack-inl.hpp"
#include "cpu/simd_transpose-inl.hpp"
#include "cpu/simd_unpack-inl.hpp"
#include "cpu/simd_warp-inl.hpp"
#include "format/stages.hpp"

namespace bitfold::cpu::HWY_NAMESPACE {

/// Whether a lane has a word in this step of a sweep. It is compiled for no target, or GCC would not inline
/// it into a stage's lambdas.
inline auto is_due_in(unsigned step, const HostWarp::Words& delays) {
  return [step, &delays](unsigned lane) { return step - 1 - delays[lane] < kStrandValues - 1; };
}

}  // namespace bitfold::cpu::HWY_NAMESPACE

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {

template <class Word>
class SimdTile : public HostTile<Word> {
  using Base = HostTile<Word>;
  using Base::words_;

 public:
  using Mask = typename Base::Mask;
  using StepWarp = SimdWarp;
  using Base::extent;
  using Base::shape;

  Lookahead<Word> lookahead;

  HWY_NOINLINE void load(const void* first, Xyz strides) {
    with_storage<Word>(this->type, [&]<class Element>(Element) HWY_ATTR {
      const auto* source = static_cast<const std::byte*>(first);
      if (!this->is_whole()) this->set(read<Element>(source));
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

  /// One function of all stages would take minutes to compile.
  template <class F>
  HWY_NOINLINE HWY_FLATTEN static void run_apart(F f) {
    f();
  }

  void encode_by_user(StageCode code) { coder_of(code).encode(*this, code.settings()); }
  void decode_by_user(StageCode code) { coder_of(code).decode(*this, code.settings()); }

  // Each of the base's longer loops gets a function of its own, which is compiled for this target.
  template <class F>
  HWY_NOINLINE void map(F f) {
    lookahead.fetch_share();
    Base::map(f);
  }
  template <class F, class Op>
  HWY_NOINLINE HWY_FLATTEN auto fold(F f, Op op) {
    lookahead.fetch_share();
    return Base::fold(f, op);
  }
  template <class Predicate>
  [[nodiscard]] HWY_NOINLINE HWY_FLATTEN bool all(Predicate predicate) {
    lookahead.fetch_share();
    return Base::all(predicate);
  }
  template <class Predicate>
  HWY_NOINLINE HWY_FLATTEN Mask where(Predicate predicate) {
    lookahead.fetch_share();
    return Base::where(predicate);
  }
  template <class F>
  HWY_NOINLINE HWY_FLATTEN void each_place(unsigned count, F f) {
    Base::each_place(count, f);
  }
  template <class Predicate>
  [[nodiscard]] HWY_NOINLINE HWY_FLATTEN Mask where_next(Predicate predicate) const {
    return Base::where_next(predicate);
  }
  template <class F>
  HWY_NOINLINE HWY_FLATTEN void map_where(const Mask& mask, F f) {
    Base::map_where(mask, f);
  }
  [[nodiscard]] HWY_NOINLINE Mask named_places() const { return Base::named_places(); }

  /// Within its stage, the compiler can see what `f` and `predicate` have in common.
  template <class F, class Predicate>
  Mask map_unless(F f, Predicate predicate) {
    lookahead.fetch_share();
    return Base::map_unless(f, predicate);
  }

  HWY_NOINLINE HWY_FLATTEN void fill(const Mask& mask, Word start) {
    lookahead.fetch_share();
    if (!shape.is_line()) return Base::fill(mask, start);
    Moves::fill(words_, Masks<SimdTile>::transposed(mask), start);
  }
  HWY_NOINLINE HWY_FLATTEN void keep(const Mask& mask) {
    const std::size_t count = Moves::keep(words_, Masks<SimdTile>::transposed(mask));
    std::fill(words_ + count, words_ + kTileValues, words_[0]);
  }
  HWY_NOINLINE HWY_FLATTEN void spread(const Mask& ends) {
    Moves::spread(words_, Masks<SimdTile>::transposed(ends));
  }

  HWY_NOINLINE HWY_FLATTEN void list(const Mask& mask, const Mask& start, unsigned count) {
    if (std::uint32_t* out = this->record.push(count * sizeof(Word) / 4)) {
      Moves::each_listed(mask, start, [&](std::size_t i, std::size_t place) {
        std::memcpy(out + i * sizeof(Word) / 4, words_ + place, sizeof(Word));
      });
    }
  }
  HWY_NOINLINE HWY_FLATTEN void unlist(const Mask& mask, const Mask& start, unsigned count) {
    const std::uint32_t* in = this->record.pop(count * sizeof(Word) / 4);
    Moves::each_listed(mask, start, [&](std::size_t i, std::size_t place) {
      std::memcpy(words_ + place, in + i * sizeof(Word) / 4, sizeof(Word));
    });
  }

  template <class Element>
  HWY_NOINLINE auto bundles() const {
    typename Base::template Bundles<Element> tied;
    transfer_run<Element, kTileValues>(words_, reinterpret_cast<std::byte*>(&tied));
    return tied;
  }

  template <class Element>
  HWY_NOINLINE void set_bundles(const typename Base::template Bundles<Element>& tied) {
    transfer_run<Element, kTileValues>(words_, reinterpret_cast<const std::byte*>(&tied));
  }

  template <class Order = InOrder>
  HWY_NOINLINE Strands<Word, HostWarp> strands(Order order = {}) {
    lookahead.fetch_share();
    Strands<Word, HostWarp> strands;
    transpose<false>(words_, reinterpret_cast<Word*>(&strands), order);
    return strands;
  }
  template <class Order = InOrder>
  HWY_NOINLINE void set_strands(const Strands<Word, HostWarp>& strands, Order order = {}) {
    lookahead.fetch_share();
    transpose<true>(reinterpret_cast<const Word*>(&strands), words_, order);
  }

  /// Word 0 of each strand. `sweep` needs only those, and takes the others from the tile.
  [[nodiscard]] HostWarp::Words first_of_strands() const {
    return HostWarp::lanes(
        [&](std::size_t lane) { return static_cast<std::uint32_t>(words_[lane * kStrandValues]); });
  }

  /// Each strand is turned by its delay while it is still a row of the tile. A step is then one row.
  template <class Body>
  HWY_NOINLINE HWY_FLATTEN void sweep(const Strands<std::uint32_t, HostWarp>& strands,
                                      const HostWarp::Words& delays, Body body) {
    alignas(64) Strands<std::uint32_t, HostWarp> turned;
    alignas(64) Strands<std::uint32_t, HostWarp> steps;
    lookahead.fetch_share();
    for (unsigned row = 0; row < kRows; ++row) {
      const auto words =
          HostWarp::lanes([&](unsigned i) { return static_cast<std::uint32_t>(this->at(row, i)); });
      turned[row] = SimdWarp::rotated(words, kLanes - delays[row]);
    }
    transpose<false>(reinterpret_cast<const std::uint32_t*>(&turned),
                     reinterpret_cast<std::uint32_t*>(&steps));
    lookahead.fetch_share();
    body([&steps, delays](auto f) HWY_ATTR {
      const unsigned end = kStrandValues + HostWarp::max(delays);
      for (unsigned step = 1; step < end; ++step) {
        auto& row = steps[step % kStrandValues];
        const auto is_due = is_due_in(step, delays);
        const auto words = f(row, is_due);
        HostWarp::each_apart(
            [&](unsigned lane) { row[lane] = blend_bits(is_due(lane) ? ~0U : 0, words[lane], row[lane]); });
      }
    });
    transpose<false>(reinterpret_cast<const std::uint32_t*>(&steps),
                     reinterpret_cast<std::uint32_t*>(&turned));
    for (unsigned row = 0; row < kRows; ++row) {
      const auto words = SimdWarp::rotated(turned[row], delays[row]);
      HostWarp::each_apart([&](unsigned i) { this->at(row, i) = words[i]; });
      this->at(row, 0) = strands[0][row];
    }
  }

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

  // `BitString` takes these in place of its loops.
  void pack_string(unsigned width, std::uint32_t* out) {
    lookahead.fetch_share();
    SimdPacker<Word>::pack_string(words_, this->length(), width, out);
  }
#if HWY_TARGET != HWY_SCALAR
  void unpack_string(unsigned width, const std::uint32_t* in) {
    lookahead.fetch_share();
    SimdUnpacker<Word>::unpack_string(words_, this->length(), width, reinterpret_cast<const std::byte*>(in));
  }
#endif

 private:
  using Axes = SimdAxes<Word>;
  using Moves = SimdMoves<Word>;
  using Codes = std::array<std::uint8_t, kTileGroups>;

  static HostCoder<Word> coder_of(StageCode code) {
    return std::get<HostCoder<Word>>(find_stage(code.id())->coders);
  }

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
#pragma GCC unroll 4
        for (std::size_t x = 0; x < last; x += Length) transfer_run<Element, Length>(line + x, at + step * x);
        transfer_run<Element, Length>(line + last, at + step * last);
      }
    }
  }

  SimdPacker<Word> packer_;
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

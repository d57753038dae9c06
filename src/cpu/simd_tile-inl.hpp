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

#include "cpu/simd_groups-inl.hpp"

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

  HWY_NOINLINE void load(const void* first, Xyz strides) {
    with_storage<Word>(this->type, [&]<class Element>(Element) HWY_ATTR {
      const auto* source = static_cast<const std::byte*>(first);
      const auto read = [](const std::byte* at) {
        Element element;
        std::memcpy(&element, at, sizeof element);
        return static_cast<Word>(element);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
      };
      if (!this->is_whole()) set(read(source));
      for_each_word<sizeof(Element), false>(source, strides,
                                            [&](Word& word, const std::byte* at) { word = read(at); });
    });
  }

  void load_raw(const std::uint32_t* in) { load(in, this->raw_strides()); }
  void store_raw(std::uint32_t* out) { store(out, this->raw_strides()); }

  HWY_NOINLINE void store(void* first, Xyz strides) {
    with_unsigned_storage<Word>(this->type, [&]<class Element>(Element) HWY_ATTR {
      for_each_word<sizeof(Element), true>(static_cast<std::byte*>(first), strides,
                                           [](Word word, std::byte* at) {
                                             const auto element = static_cast<Element>(word);
                                             std::memcpy(at, &element, sizeof element);
                                           });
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
    for (Word& word : words_) word = f(word);
  }

  template <class Predicate>
  [[nodiscard]] HWY_NOINLINE bool all(Predicate predicate) const {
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
    for_each_row_of(mask, [&](Word* words, unsigned row, auto blend) {
      std::array<Word, kLanes> above;
      if (row * kLanes < line) {
        above.fill(start);
      } else {
        std::copy_n(words - line, kLanes, above.data());
      }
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

  Word exchange_first(Word value) { return std::exchange(words_[0], value); }

  HWY_NOINLINE void difference_yz() {
    for_each_outer_axis([&](Word* run, unsigned length, unsigned stride) HWY_ATTR {
      for (unsigned i = length; i > stride; i -= kStep) {
        Word* at = run + (i - kStep);
        hn::Store(hn::Load(Tag{}, at) - hn::Load(Tag{}, at - stride), Tag{}, at);
      }
    });
  }

  HWY_NOINLINE void accumulate_yz() {
    for_each_outer_axis([&](Word* run, unsigned length, unsigned stride) HWY_ATTR {
      for (Word* column = run; column < run + stride; column += kStep) {
        Vector sum = hn::Load(Tag{}, column);
        for (unsigned i = stride; i < length; i += stride) {
          sum = sum + hn::Load(Tag{}, column + i);
          hn::Store(sum, Tag{}, column + i);
        }
      }
    });
  }

  HWY_NOINLINE void difference_x(bool every_line) {
    const unsigned length = shape.sides().x;
    const auto up = lanes_up(1);
    for (Word* line = words_; line < words_ + (every_line ? kTileValues : length); line += length) {
      for (Word* at = line + (length - kStep); at > line; at -= kStep) {
        hn::Store(hn::Load(Tag{}, at) - hn::LoadU(Tag{}, at - 1), Tag{}, at);
      }
      const Vector first = hn::Load(Tag{}, line);
      hn::Store(first - hn::IfThenZeroElse(hn::FirstN(Tag{}, 1), hn::TableLookupLanes(first, up)), Tag{},
                line);
    }
  }

  HWY_NOINLINE void accumulate_x(bool every_line) {
    const unsigned length = shape.sides().x;
    const auto up_1 = lanes_up(1), up_2 = lanes_up(2), up_4 = lanes_up(4), up_8 = lanes_up(8);
    const auto last = hn::IndicesFromVec(Tag{}, hn::Set(Tag{}, kStep - 1));
    const auto add_below = [](Vector v, auto up, unsigned distance) HWY_ATTR {
      return distance < kStep
                 ? v + hn::IfThenZeroElse(hn::FirstN(Tag{}, distance), hn::TableLookupLanes(v, up))
                 : v;
    };
    for (Word* line = words_; line < words_ + (every_line ? kTileValues : length); line += length) {
      Vector carry = hn::Zero(Tag{});
      for (Word* at = line; at < line + length; at += kStep) {
        const Vector sums = add_below(
            add_below(add_below(add_below(hn::Load(Tag{}, at), up_1, 1), up_2, 2), up_4, 4), up_8, 8);
        hn::Store(sums + carry, Tag{}, at);
        carry = carry + hn::TableLookupLanes(sums, last);
      }
    }
  }

  Mask group_codes() {
    if (!this->is_whole()) {
      const Mask inside = this->inside();
      map_where(HostWarp::lanes([&](unsigned lane) { return ~inside[lane]; }), [](Word) { return Word{0}; });
    }
    return groups_.find_codes(words_, shape);
  }
  void pack_groups(const GroupLayout<HostWarp>& layout, std::uint32_t* out) {
    groups_.pack(words_, shape, layout, out);
  }
  void unpack_groups(const GroupLayout<HostWarp>& layout, const std::uint32_t* in) {
    groups_.unpack(words_, shape, layout, in);
  }

 private:
  using Tag = hn::CappedTag<Word, 16>;
  using Vector = hn::Vec<Tag>;
  static constexpr unsigned kStep = hn::MaxLanes(Tag{});
  static constexpr unsigned kWordSize = sizeof(Word) / 4;

  /// Indices that move each lane up by `distance`, wrapping around.
  static HWY_INLINE auto lanes_up(Word distance) {
    return hn::IndicesFromVec(Tag{},
                              (hn::Iota(Tag{}, 0) - hn::Set(Tag{}, distance)) & hn::Set(Tag{}, kStep - 1));
  }

  /// Calls f(word, address) for each place inside the array. A tile's lines are too many and too short for
  /// the hardware prefetcher, so each asks for its part of a later tile.
  template <std::size_t ElementBytes, bool ForWriting, class Byte, class F>
  HWY_INLINE void for_each_word(Byte* first, Xyz strides, F f) {
    const Xyz sides = shape.sides();
    const Xyz inside = extent;
    const std::size_t ahead = 2 * ElementBytes * sides.x;
    for (unsigned z = 0; z < inside.z; ++z) {
      for (unsigned y = 0; y < inside.y; ++y) {
        Word* HWY_RESTRICT line = words_ + std::size_t{z * sides.y + y} * sides.x;
        Byte* HWY_RESTRICT at = first + ElementBytes * Xyz{0, y, z}.dot(strides);
        std::size_t x = 0;
        for (; strides.x == 1 && x + kLanes <= inside.x; x += kLanes) {
          for (std::size_t byte = 0; byte < kLanes * ElementBytes; byte += 64) {
            __builtin_prefetch(at + ElementBytes * x + byte + ahead, ForWriting);
          }
#pragma GCC ivdep
          for (std::size_t lane = 0; lane < kLanes; ++lane) f(line[x + lane], at + ElementBytes * (x + lane));
        }
        for (; x < inside.x; ++x) f(line[x], at + ElementBytes * x * strides.x);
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

  /// Calls f(first word, length, stride) for each stretch of words along which y or z runs.
  template <class F>
  HWY_INLINE void for_each_outer_axis(F f) {
    if (shape.is_line()) return;
    const unsigned plane = shape.sides().x * shape.sides().y;
    if (plane < kTileValues) f(words_, kTileValues, plane);
    for (Word* first = words_; first < words_ + kTileValues; first += plane) f(first, plane, shape.sides().x);
  }

  alignas(64) Word words_[kTileValues];
  SimdGroups<Word> groups_;
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

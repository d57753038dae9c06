// Differences and running sums along the axes of a tile. Highway includes this once per SIMD target.
#if defined(BITFOLD_CPU_SIMD_AXES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_AXES_INL
#undef BITFOLD_CPU_SIMD_AXES_INL
#else
#define BITFOLD_CPU_SIMD_AXES_INL
#endif

#include <hwy/highway.h>

#include "cpu/simd_warp-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
class SimdAxes {
 public:
  static HWY_NOINLINE void difference_yz(Word* words, TileShape shape) { along_yz<Difference>(words, shape); }
  static HWY_NOINLINE void accumulate_yz(Word* words, TileShape shape) { along_yz<Sum>(words, shape); }

  /// These two take the lines of `length` among the first `count` words.
  static HWY_NOINLINE void difference_x(Word* words, unsigned count, unsigned length) {
    const auto up = hn::IndicesFromVec(Tag{}, (hn::Iota(Tag{}, 0) - all(1)) & all(kStep - 1));
    const auto first_lane = hn::FirstN(Tag{}, 1);
    for (Word* line = words; line < words + count; line += length) {
      // An unaligned load would wait for the last pass's stores, so the left neighbours come by rotation.
      Vector before = hn::Zero(Tag{});
      for (Word* row = line; row < line + length; row += kLanes) {
#pragma GCC unroll 8
        for (std::size_t lane = 0; lane < kLanes; lane += kStep) {
          const Vector v = hn::Load(Tag{}, row + lane);
          const Vector rotated = hn::TableLookupLanes(v, up);
          hn::Store(v - hn::IfThenElse(first_lane, before, rotated), Tag{}, row + lane);
          before = rotated;
        }
      }
    }
  }

  static HWY_NOINLINE void accumulate_x(Word* words, unsigned count, unsigned length) {
    if (count < kBatch * kStep) return accumulate_x_by<1>(words, count, length);
    accumulate_x_by<kBatch>(words, count, length);
  }

 private:
  using Tag = hn::CappedTag<Word, 16>;
  using Vector = hn::Vec<Tag>;
  static constexpr unsigned kStep = hn::MaxLanes(Tag{});
  static constexpr unsigned kColumns = lesser(kLanes / kStep, 4U);
  static constexpr unsigned kBatch = 8;

  static HWY_INLINE Vector all(Word value) { return hn::Set(Tag{}, value); }

  /// These take the vectors along an axis one by one.
  struct Difference {
    Vector before;
    HWY_INLINE Vector next(Vector v) {
      const Vector difference = v - before;
      before = v;
      return difference;
    }
  };
  struct Sum {
    Vector before;
    HWY_INLINE Vector next(Vector v) { return before = before + v; }
  };

  /// Stores are what a pass costs, so the usual tiles take both axes in one.
  template <class Axis>
  static HWY_INLINE void along_yz(Word* words, TileShape shape) {
    if (shape.is_line()) return;
    const Xyz sides = shape.sides();
    if (sides.z == 4) return along_both<Axis, 4>(words, sides.x);
    const unsigned plane = sides.x * sides.y;
    if (sides.z > 1) along_one<Axis>(words, kTileValues, plane);
    for (Word* first = words; first < words + kTileValues; first += plane)
      along_one<Axis>(first, plane, sides.x);
  }

  template <class Axis>
  static HWY_INLINE void along_one(Word* words, std::size_t count, std::size_t stride) {
    for (Word* column = words; column < words + stride; column += kColumns * kStep) {
      Axis axes[kColumns];
      for (Axis& axis : axes) axis.before = hn::Zero(Tag{});
      for (Word* at = column; at < words + count; at += stride) {
        for (std::size_t i = 0; i < kColumns; ++i)
          hn::Store(axes[i].next(hn::Load(Tag{}, at + i * kStep)), Tag{}, at + i * kStep);
      }
    }
  }

  template <class Axis, unsigned Planes>
  static HWY_INLINE void along_both(Word* words, std::size_t line) {
    constexpr std::size_t kPlane = kTileValues / Planes;
    for (Word* column = words; column < words + line; column += kStep) {
      Axis y[Planes];
      for (Axis& axis : y) axis.before = hn::Zero(Tag{});
      for (Word* at = column; at < words + kPlane; at += line) {
        Axis z{hn::Zero(Tag{})};
        for (std::size_t i = 0; i < Planes; ++i)
          hn::Store(y[i].next(z.next(hn::Load(Tag{}, at + i * kPlane))), Tag{}, at + i * kPlane);
      }
    }
  }

  template <unsigned Vectors>
  static HWY_INLINE void accumulate_x_by(Word* words, std::size_t count, std::size_t length) {
    Vector carry = hn::Zero(Tag{});
    for (std::size_t first = 0; first < count; first += Vectors * kStep) {
      Vector sums[Vectors];
      for (std::size_t i = 0; i < Vectors; ++i) sums[i] = hn::Load(Tag{}, words + first + i * kStep);
      make_running_sums(Tag{}, sums);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Vectors; ++i) {
        hn::Store(sums[i] + carry, Tag{}, words + first + i * kStep);
        const std::size_t end = (i + 1) * kStep;
        const bool ends_line = (end % kLanes == 0 || i + 1 == Vectors) && ((first + end) & (length - 1)) == 0;
        carry = ends_line ? hn::Zero(Tag{}) : carry + last_of(Tag{}, sums[i]);
      }
    }
  }
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

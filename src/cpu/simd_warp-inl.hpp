// What masks, the entropy coders and `predict` do across lanes. As plain loops these go through memory in
// pieces of other sizes than they are read back in, which stalls a core. Highway includes this file once for
// each SIMD target.
#if defined(BITFOLD_CPU_SIMD_WARP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_SIMD_WARP_INL
#undef BITFOLD_CPU_SIMD_WARP_INL
#else
#define BITFOLD_CPU_SIMD_WARP_INL
#endif

#include <hwy/highway.h>

#include "bitfold/engine/host_tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Gives each lane the sum of its vector up to it. The steps of a sum each wait for the last, so several
/// vectors take each step together.
template <class D, std::size_t Count>
HWY_INLINE void make_running_sums(D d, hn::Vec<D> (&vectors)[Count]) {
  constexpr unsigned kBlockLanes = 16 / sizeof(hn::TFromD<D>);
#if HWY_TARGET != HWY_SCALAR
  // Within blocks of 16 bytes first, since moves between blocks take longer.
  for (auto& v : vectors) v += hn::ShiftLeftLanes<1>(d, v);
  if constexpr (kBlockLanes > 2) {
    for (auto& v : vectors) v += hn::ShiftLeftLanes<2>(d, v);
  }
#endif
  const auto block_ends = hn::Iota(d, 0) | hn::Set(d, kBlockLanes - 1);
  for (unsigned distance = kBlockLanes; distance < hn::MaxLanes(d); distance *= 2) {
    const auto sources =
        hn::IndicesFromVec(d, (block_ends - hn::Set(d, distance)) & hn::Set(d, hn::MaxLanes(d) - 1));
    const auto has_source = block_ends > hn::Set(d, distance);
    for (auto& v : vectors) v += hn::IfThenElseZero(has_source, hn::TableLookupLanes(v, sources));
  }
}

/// In all lanes.
template <class D>
HWY_INLINE hn::Vec<D> last_of(D d, hn::Vec<D> v) {
  return hn::TableLookupLanes(v, hn::IndicesFromVec(d, hn::Set(d, hn::MaxLanes(d) - 1)));
}

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
using SimdWarp = HostWarp;
#else
class SimdWarp : public HostWarp {
  using Tag = hn::CappedTag<std::uint32_t, 16>;
  using Signed = hn::RebindToSigned<Tag>;
  static constexpr unsigned kWidth = hn::MaxLanes(Tag());
  static constexpr unsigned kVectors = kLanes / kWidth;

  static auto load(const Words& v, unsigned i) {
    return hn::LoadU(Tag(), v.data() + std::size_t{i % kVectors} * kWidth);
  }
  template <class Vector>
  static void store(Vector vector, Words& v, unsigned i) {
    hn::StoreU(vector, Tag(), v.data() + std::size_t{i} * kWidth);
  }
  /// Lane i gets lane i + distance of `low` and then `high`.
  template <class Vector>
  static auto slid(Vector low, Vector high, unsigned distance) {
    const auto sources = hn::Iota(Signed(), 0) + hn::Set(Signed(), static_cast<int>(distance));
    const auto within = hn::IndicesFromVec(Tag(), sources & hn::Set(Signed(), kWidth - 1));
    return hn::IfThenElse(hn::RebindMask(Tag(), sources < hn::Set(Signed(), kWidth)),
                          hn::TableLookupLanes(low, within), hn::TableLookupLanes(high, within));
  }
  template <class Vector>
  static auto running_sums(Vector v) {
    Vector sums[]{v};
    make_running_sums(Tag(), sums);
    return sums[0];
  }
  static Words sizes_of(std::uint32_t set, unsigned bits) {
    return lanes([=](unsigned lane) { return (set >> lane & 1) != 0 ? bits : 0; });
  }
  static bool are_at_most(const Words& v, unsigned most) {
    auto greatest = load(v, 0);
    for (unsigned i = 1; i < kVectors; ++i) greatest = hn::Max(greatest, load(v, i));
    return hn::AllFalse(Signed(),
                        hn::BitCast(Signed(), greatest) > hn::Set(Signed(), static_cast<int>(most)));
  }

 public:
  template <class F>
  static std::uint32_t ballot(F f) {
    const Words votes = lanes([&](unsigned lane) { return f(lane) ? ~0U : 0; });
    std::uint32_t bits = 0;
    for (unsigned i = 0; i < kVectors; ++i) {
      std::uint64_t its_bits = 0;
      hn::StoreMaskBits(Tag(), load(votes, i) != hn::Zero(Tag()), reinterpret_cast<std::uint8_t*>(&its_bits));
      bits |= static_cast<std::uint32_t>(its_bits) << i * kWidth;
    }
    return bits;
  }

  /// Vectors are chosen by blending, since an index into `v` would send it through memory.
  static Words rotated(const Words& v, unsigned distance) {
    const auto sources = hn::Iota(Tag(), 0) + hn::Set(Tag(), distance);
    const auto within = hn::IndicesFromVec(Tag(), sources & hn::Set(Tag(), kWidth - 1));
    Words result;
    for (unsigned i = 0; i < kVectors; ++i) store(hn::TableLookupLanes(load(v, i), within), result, i);
#pragma GCC unroll 3
    for (unsigned step = 1; step < kVectors; step *= 2) {
      const auto is_later = hn::TestBit(sources, hn::Set(Tag(), step * kWidth));
      const Words old = result;
      for (unsigned i = 0; i < kVectors; ++i)
        store(hn::IfThenElse(is_later, load(old, i + step), load(old, i)), result, i);
    }
    return result;
  }

  template <class Source>
  static Words pick_each(const Words& v, Source source) {
    Words result = lanes(source);
    for (unsigned i = 0; i < kVectors; ++i) {
      const auto sources = hn::BitCast(Signed(), load(result, i)) & hn::Set(Signed(), kLanes - 1);
      const auto within = hn::IndicesFromVec(Tag(), sources & hn::Set(Signed(), kWidth - 1));
      auto picked = hn::TableLookupLanes(load(v, 0), within);
      for (unsigned part = 1; part < kVectors; ++part) {
        const auto is_before =
            hn::RebindMask(Tag(), sources < hn::Set(Signed(), static_cast<int>(part * kWidth)));
        picked = hn::IfThenElse(is_before, picked, hn::TableLookupLanes(load(v, part), within));
      }
      store(picked, result, i);
    }
    return result;
  }

  static Words look_up(const std::uint32_t* table, const Words& indices) {
    Words result;
    for (unsigned i = 0; i < kVectors; ++i)
      store(hn::GatherIndex(Tag(), table, hn::BitCast(Signed(), load(indices, i))), result, i);
    return result;
  }

  static Words across(const Words& v, unsigned distance) {
    const auto sources = hn::Iota(Signed(), 0) ^ hn::Set(Signed(), static_cast<int>(distance % kWidth));
    Words result;
    for (unsigned i = 0; i < kVectors; ++i)
      store(hn::TableLookupLanes(load(v, i ^ distance / kWidth), hn::IndicesFromVec(Tag(), sources)), result,
            i);
    return result;
  }

  static Words previous(const Words& v, std::uint32_t first) {
    Words result;
    for (unsigned i = 0; i < kVectors; ++i)
      store(slid(i > 0 ? load(v, i - 1) : hn::Set(Tag(), first), load(v, i), kWidth - 1), result, i);
    return result;
  }

  static Words exclusive_sum(const Words& v) {
    Words result;
    auto before = hn::Zero(Tag());
    for (unsigned i = 0; i < kVectors; ++i) {
      const auto sums = running_sums(load(v, i));
      store(before + sums - load(v, i), result, i);
      before += last_of(Tag(), sums);
    }
    return result;
  }

  /// `get_each` for fields that take `total` bits up to `end_bit`. Those of a vector start within as many
  /// words as it has lanes, so they need no gather.
  static Words get_each_before(const std::uint32_t* in, int end_bit, int total, const Words& sizes) {
    static_assert(kMostMaskWords + kWidth + 1 <= kRecordSlackWords);
    const auto all = [](auto word) HWY_ATTR { return hn::Set(Tag(), static_cast<std::uint32_t>(word)); };
    // Mostly the last few words hold them all, and a core can load those before it has the sizes.
    constexpr int kNearBits = 32 * (kWidth - 1);
    const bool are_near = total <= lesser(end_bit, kNearBits);
    unsigned first_word = static_cast<unsigned>(greater(end_bit - kNearBits, 0)) / 32;
    auto start = all(end_bit);
    if (BITFOLD_RARELY(!are_near)) start = all(greater(end_bit, total));
    Words fields;
#pragma GCC unroll 8
    for (unsigned done = 1; done <= kVectors; ++done) {
      const auto its_sizes = load(sizes, kVectors - done);
      const auto ends = running_sums(its_sizes);
      start -= last_of(Tag(), ends);
      if (BITFOLD_RARELY(!are_near)) first_word = hn::GetLane(start) / 32;
      const auto starts = ends - its_sizes - all(32 * first_word) + start;
      const auto sources = hn::IndicesFromVec(Tag(), hn::ShiftRight<5>(starts));
      const auto word = [&](unsigned next) HWY_ATTR {
        return hn::TableLookupLanes(hn::LoadU(Tag(), in + first_word + next), sources);
      };
      store(word(0) >> (starts & all(31)) | hn::ShiftLeft<1>(word(1)) << hn::AndNot(starts, all(31)), fields,
            kVectors - done);
    }
    return lanes([&](unsigned lane) { return low_bits(fields[lane], sizes[lane]); });
  }

  static Words get_in_turn(const std::uint32_t* in, std::uint32_t set, unsigned bits) {
    const auto total = static_cast<int>(count_ones(set) * bits);
    return get_each_before(in, total, total, sizes_of(set, bits));
  }
  static void put_in_turn(std::uint32_t* zeroed, const Words& v, std::uint32_t set, unsigned bits) {
    if (set != 0 && bits != 0) put_each(zeroed, 0, v, sizes_of(set, bits));
  }

  /// Short fields are joined four at a time.
  static void put_each(std::uint32_t* zeroed, unsigned first_bit, const Words& v, const Words& sizes) {
    if (BITFOLD_RARELY(!are_at_most(sizes, 14))) return HostWarp::put_each(zeroed, first_bit, v, sizes);
    const hn::Repartition<std::uint64_t, Tag> wide;
    const auto low_half = hn::Set(wide, 0xFFFFFFFF);
    std::array<std::uint64_t, kLanes / 2> pairs;
    std::array<std::uint64_t, kLanes / 2> pair_sizes;
    for (unsigned i = 0; i < kVectors; ++i) {
      const auto both = hn::BitCast(wide, load(v, i));
      const auto both_sizes = hn::BitCast(wide, load(sizes, i));
      hn::StoreU((both & low_half) | hn::ShiftRight<32>(both) << (both_sizes & low_half), wide,
                 &pairs[i * kWidth / 2]);
      hn::StoreU((both_sizes & low_half) + hn::ShiftRight<32>(both_sizes), wide, &pair_sizes[i * kWidth / 2]);
    }
    ByteWriter writer(zeroed, first_bit);
    for (unsigned i = 0; i < pairs.size(); i += 2)
      writer.put(pairs[i] | pairs[i + 1] << pair_sizes[i],
                 static_cast<unsigned>(pair_sizes[i] + pair_sizes[i + 1]));
  }
};
#endif

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

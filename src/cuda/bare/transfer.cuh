// A warp's traffic with global memory, by way of its scratch: values as strands, and payloads at any byte.
#pragma once

#include "bare/prediction.hpp"
#include "bitfold/cuda/record_copy.cuh"
#include "cuda/bare/kernels.hpp"

namespace bitfold::cuda {

/// With a little over, for the paths through a chunk.
using Scratch = uint4[kLanes * kStrandPitch + 2];
static_assert(sizeof(Scratch) >= bare::kMaxTileBytes + kMaxBlockValues / 8 + 2 * sizeof(uint4));

/// Lanes take neighbouring quads of the array at once, and swap them for their own strands in the scratch.
template <class Element, class Buffers>
class StrandMover {
 public:
  BITFOLD_DEVICE StrandMover(const TileArguments<Buffers>& arguments, std::uint32_t tile, uint4* scratch)
      : arguments_(arguments), site_(arguments.job.site(tile, Warp::lane())), scratch_(scratch) {}

  [[nodiscard]] BITFOLD_DEVICE bare::StrandSite site() const { return site_; }

  BITFOLD_DEVICE void load(const Element* array, bare::Quantizer<Element>& quantizer,
                           bare::Codes<Warp>& codes) const {
    Quad quads[kLaneQuads];
    const bool is_plain = this->is_plain();
    if (BITFOLD_MOSTLY(is_plain)) {
      const Element* first = array + first_quad();
      BITFOLD_UNROLL
      for (unsigned k = 0; k < kLaneQuads; ++k) {
        Units units;
        BITFOLD_UNROLL
        for (unsigned i = 0; i < units.size(); ++i)
          units[i] = __ldg(reinterpret_cast<const Unit*>(first + arguments_.quad_offsets[k]) + i);
        quads[k] = bits_as<Quad>(units);
      }
    } else {
      each_value([&](unsigned k, unsigned j, std::uint64_t index, bool is_inside) {
        quads[k][j] = is_inside ? __ldg(array + index) : Element{};
      });
    }
    uint4 coded[kLaneQuads];
    quantizer.with_coder([&](auto code) BITFOLD_INLINED {
      BITFOLD_UNROLL
      for (unsigned k = 0; k < kLaneQuads; ++k)
        coded[k] = {code(quads[k][0]), code(quads[k][1]), code(quads[k][2]), code(quads[k][3])};
    });
    if (BITFOLD_MOSTLY(is_plain)) {
      BITFOLD_UNROLL
      for (unsigned k = 0; k < kLaneQuads; ++k) slot(k, Warp::lane()) = coded[k];
    } else {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kStrandValues; ++i)
        value_slot(i / 4, i % 4) = bits_as<std::array<std::uint32_t, 4>>(coded[i / 4])[i % 4];
    }
    Warp::sync();
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kStrandValues; i += 4) {
      const uint4 quad = scratch_[Warp::lane() * kStrandPitch + i / 4];
      codes[i].mine = quad.x;
      codes[i + 1].mine = quad.y;
      codes[i + 2].mine = quad.z;
      codes[i + 3].mine = quad.w;
    }
    Warp::sync();
  }

  /// The first half of storing, which frees the registers.
  BITFOLD_DEVICE void stage(const bare::Codes<Warp>& codes) const {
    Warp::sync();
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kStrandValues; i += 4)
      scratch_[Warp::lane() * kStrandPitch + i / 4] = {codes[i].mine, codes[i + 1].mine, codes[i + 2].mine,
                                                       codes[i + 3].mine};
    Warp::sync();
  }

  /// Stores value(code) for the codes that were staged.
  template <class Value>
  BITFOLD_DEVICE void store(Element* array, Value value) const {
    const auto quad = [&](unsigned k) {
      const uint4 codes = slot(k, Warp::lane());
      return Quad{value(codes.x), value(codes.y), value(codes.z), value(codes.w)};
    };
    if (BITFOLD_MOSTLY(is_plain())) {
      Element* first = array + first_quad();
      BITFOLD_UNROLL
      for (unsigned k = 0; k < kLaneQuads; ++k) {
        const auto units = bits_as<Units>(quad(k));
        BITFOLD_UNROLL
        for (unsigned i = 0; i < units.size(); ++i)
          __stcs(reinterpret_cast<Unit*>(first + arguments_.quad_offsets[k]) + i, units[i]);
      }
      return;
    }
    each_value([&](unsigned k, unsigned j, std::uint64_t index, bool is_inside) {
      if (is_inside) array[index] = value(value_slot(k, j));
    });
  }

 private:
  using Quad = std::array<Element, 4>;
  using Unit = std::conditional_t<sizeof(Element) == 2, unsigned long long, uint4>;
  using Units = std::array<Unit, sizeof(Quad) / sizeof(Unit)>;

  [[nodiscard]] BITFOLD_DEVICE bool is_plain() const {
    return arguments_.has_aligned_quads && Warp::vote(site_.inside != ~0U) == 0;
  }

  /// In the tile, of a lane's quad k.
  [[nodiscard]] BITFOLD_DEVICE unsigned quad_number(unsigned k, unsigned lane) const {
    const unsigned low = lane & low_ones(arguments_.quad_shift);
    return (lane - low) * kLaneQuads + low + (k << arguments_.quad_shift);
  }
  /// The bits of k and of the lane never meet, so their shares of the address add up.
  [[nodiscard]] BITFOLD_DEVICE uint4& slot(unsigned k, unsigned lane) const {
    return scratch_[slot_of(quad_number(0, lane)) + arguments_.quad_slots[k]];
  }
  [[nodiscard]] BITFOLD_DEVICE std::uint64_t start_of(unsigned quad) const {
    return Warp::from_lane(site_.first_value, quad / kLaneQuads) +
           arguments_.job.offset(quad % kLaneQuads * 4);
  }
  [[nodiscard]] BITFOLD_DEVICE std::uint64_t first_quad() const {
    return start_of(quad_number(0, Warp::lane()));
  }

  // Where values move one by one, four lanes share a quad, so that sectors are still written whole. In turn j
  // they take the quads of this lane:
  BITFOLD_DEVICE static unsigned owner(unsigned j) { return 8 * j + Warp::lane() / 4; }
  [[nodiscard]] BITFOLD_DEVICE std::uint32_t& value_slot(unsigned k, unsigned j) const {
    return reinterpret_cast<std::uint32_t*>(&slot(k, owner(j)))[Warp::lane() % 4];
  }

  /// Calls f(k, j, the value's index in the array, whether it is inside) for each quad k and turn j.
  template <class F>
  BITFOLD_DEVICE void each_value(F f) const {
    const bool has_gaps = !arguments_.job.packing.cut.is_regular();
    const std::uint64_t within = arguments_.job.offset(Warp::lane() % 4);
    BITFOLD_UNROLL
    for (unsigned j = 0; j < 4; ++j) {
      const std::uint64_t first = start_of(quad_number(0, owner(j))) + within;
      BITFOLD_UNROLL
      for (unsigned k = 0; k < kLaneQuads; ++k) {
        const unsigned place = 4 * quad_number(k, owner(j)) + Warp::lane() % 4;
        const std::uint32_t inside = Warp::from_lane(site_.inside, place / kStrandValues);
        f(k, j,
          has_gaps ? Warp::from_lane(site_.first_value, place / kStrandValues) + place % kStrandValues
                   : first + arguments_.quad_offsets[k],
          (inside >> place % kStrandValues & 1) != 0);
      }
    }
  }

  const TileArguments<Buffers>& arguments_;
  bare::StrandSite site_;
  uint4* scratch_;
};

/// Starts to copy `count` bytes from byte `start` of the stream, and returns the byte of the scratch at which
/// they will lie. It touches nothing outside the stream.
BITFOLD_DEVICE unsigned fetch_stream(uint4* scratch, const bare::DecodeBuffers& buffers, std::uint64_t start,
                                     unsigned count) {
  const std::byte* from = in_global(buffers.stream) + start;
  start_fetch(scratch, from, count,
              start < sizeof(uint4) || start + count + sizeof(uint4) > buffers.stream_bytes);
  return skew_of(from);
}

/// Copies the first `count` bytes of the scratch, in whole words as far as they go.
BITFOLD_DEVICE void deliver(std::byte* to, const uint4* scratch, unsigned count) {
  const unsigned lead = lesser(static_cast<unsigned>((0 - reinterpret_cast<std::uintptr_t>(to)) % 4), count);
  const unsigned word_count = (count - lead) / 4;
  const auto* words = reinterpret_cast<const std::uint32_t*>(scratch);
  for (unsigned i = Warp::lane(); i < word_count; i += kLanes)
    reinterpret_cast<std::uint32_t*>(to + lead)[i] = funnel_right(words[i], words[i + 1], 8 * lead);
  if (const unsigned i = Warp::lane() + (Warp::lane() < lead ? 0 : 4 * word_count); i < count)
    to[i] = reinterpret_cast<const std::byte*>(scratch)[i];
}

}  // namespace bitfold::cuda

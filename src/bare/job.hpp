// What a back end is told about a bare stream. The stream is coded in tiles: the 32 strands that a warp
// holds.
#pragma once

#include "bare/grid.hpp"
#include "bare/quantizer.hpp"
#include "bitfold/engine/bp32_blocks.hpp"
#include "bitfold/engine/plane_blocks.hpp"

namespace bitfold::bare {

enum class Layout : std::uint8_t { raw, planes, cuszp, bp32_interleaved, bp32_prefixed };

/// How words become bytes: [count] heads [padding] payloads, unless the heads are among the payloads.
struct Packing {
  Layout layout = Layout::raw;
  BlockCut cut;
  bool selects_outliers = false;
  bool is_delta = false;
  std::uint32_t word_bytes = 4;
  std::uint32_t head_multiple = 1;  ///< The heads are padded to a multiple of this many bytes.

  [[nodiscard]] BITFOLD_FN bool is_bp32() const { return layout >= Layout::bp32_interleaved; }
  [[nodiscard]] BITFOLD_FN bool is_interleaved() const { return layout == Layout::bp32_interleaved; }
  [[nodiscard]] BITFOLD_FN unsigned first_head() const { return is_bp32() ? 4 : 0; }
  /// For each block, before the payloads.
  [[nodiscard]] BITFOLD_FN unsigned head_bytes() const {
    if (layout == Layout::raw || is_interleaved()) return 0;
    return layout == Layout::planes && selects_outliers ? 2 : 1;
  }
};

/// No tile's payload is larger, even a forged one's.
inline constexpr unsigned kMaxTileBytes = kLanes * 4 * (kStrandValues + 2);

/// Where a strand's values lie in the array.
struct StrandSite {
  std::uint64_t first_value;
  std::uint32_t inside;  ///< A bit for each.
};

/// All that happens between an array and its packed blocks, in one pass.
struct Job {
  Type type = Type::i32;
  Steps steps;
  Grid grid;
  /// The cells whose values the strands take in turn. All 0 where they take the array's in order.
  CellBits gathered;
  CellBits predicted;  ///< All 0 for no prediction.
  Packing packing;
  std::uint64_t value_count = 0;
  std::uint64_t block_count = 0;
  std::uint64_t first_payload = 0;
  std::uint32_t tile_count = 0;    ///< At least 1.
  std::uint32_t value_before = 0;  ///< What the first difference of bp32 is taken from.

  [[nodiscard]] BITFOLD_FN bool is_flat() const { return gathered.z_end == 0; }
  [[nodiscard]] BITFOLD_FN std::uint64_t heads_end() const {
    return packing.first_head() + block_count * packing.head_bytes();
  }
  [[nodiscard]] BITFOLD_FN std::uint64_t group_count() const {
    return divide_up(block_count, bp32::kGroupBlocks);
  }

  /// From a cell's first value to the one at `index` in the order of the stream. It is linear in that's bits.
  [[nodiscard]] BITFOLD_FN std::uint64_t offset(unsigned index) const {
    return is_flat() ? index : grid.offset(gathered.place(index));
  }

  [[nodiscard]] BITFOLD_FN StrandSite site(std::uint32_t tile, unsigned lane) const {
    if (is_flat()) {
      const BlockCut& cut = packing.cut;
      const std::uint64_t first = std::uint64_t{tile} * (cut.count * cut.values) + cut.first_value(lane);
      const std::uint64_t left = greater(value_count, first) - first;
      return {first, low_ones(static_cast<unsigned>(lesser<std::uint64_t>(left, cut.value_count(lane))))};
    }
    const unsigned start = lane * kStrandValues;
    const auto [first, inside] =
        grid.site((tile << (kTileValuesLog2 - gathered.z_end)) + (start >> gathered.z_end));
    StrandSite site{first + offset(start), ~0U};
    if (BITFOLD_RARELY(inside.volume() < grid.cell.volume())) site.inside = places_within(inside, start);
    return site;
  }

 private:
  [[nodiscard]] BITFOLD_FN std::uint32_t places_within(Xyz inside, unsigned start) const {
    const unsigned line_values = lesser(grid.cell.x, unsigned{kStrandValues});
    std::uint32_t places = 0;
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < kStrandValues; i += line_values) {
      const Xyz at = gathered.place(start + i);
      if (at.x < inside.x && at.y < inside.y && at.z < inside.z)
        places |= low_ones(lesser(inside.x - at.x, line_values)) << i;
    }
    return places;
  }
};

/// The memory of one run.
template <class Values, class Bytes>
struct Buffers {
  Values* values;
  Bytes* stream;
  std::uint64_t stream_bytes;  ///< For encoding, the capacity.
  Outcome* outcome;

  [[nodiscard]] Buffers with(Values* other_values) const {
    return {other_values, stream, stream_bytes, outcome};
  }
};
using EncodeBuffers = Buffers<const void, std::byte>;
using DecodeBuffers = Buffers<void, const std::byte>;

}  // namespace bitfold::bare

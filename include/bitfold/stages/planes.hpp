// planes: adaptive bit-packing of signed words, in blocks of any size. engine/plane_blocks.hpp does the work,
// as it does for bare streams; this puts its heads and payloads on a tile's record.
#pragma once

#include "bitfold/engine/plane_blocks.hpp"
#include "bitfold/engine/stage.hpp"
#include "bitfold/engine/words.hpp"

namespace bitfold {

/// Blocks that are no power of two from 32 take several rounds and many registers, which a kernel can be
/// spared.
template <bool TakesAnyBlock>
struct PlanesStage : StageDefaults {
  static constexpr unsigned kId = 19;
  static constexpr std::string_view kName = "planes";
  static constexpr std::string_view kSummary =
      "Packs signed words in blocks, as planes of signs and of magnitudes";
  static constexpr Flow kGives = Flow::nothing;
  static constexpr bool kDecodesPoints = false;
  static constexpr std::array<Parameter, 2> kParameters{
      Parameter::numbers("block", 0, 1, kMaxBlockValues).by_default(32), Parameter{"outlier", 10, kFlags}};

  static bool fits(TileShape /*shape*/, std::uint32_t settings) {
    return TakesAnyBlock || BlockCut(block_of(settings)).is_regular();
  }

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, std::uint32_t settings) {
    using Warp = typename Tile::Warp;
    const Rounds<Tile> rounds(tile, settings);
    pad_with(tile, 0);
    BITFOLD_NO_UNROLL
    for (unsigned round = 0; round < rounds.count(); ++round) {
      auto strands = rounds.is_regular() ? tile.strands() : tile.gather([&](unsigned i, unsigned lane) {
        return i < rounds.cut.value_count(lane) ? rounds.first_value(round) + rounds.cut.first_value(lane) + i
                                                : kTileValues;
      });
      PlaneBlocks<typename Tile::Word, Warp> blocks(rounds.cut, false);
      blocks.describe(strands, rounds.selects_outliers);
      const unsigned word_count = divide_up(blocks.byte_count(), 4);
      if (std::uint32_t* out = tile.record.push(word_count)) {
        if (blocks.byte_count() % 4 != 0) Warp::once([&] { out[word_count - 1] = 0; });
        Warp::sync();
        blocks.pack(strands, out);
      }
      const std::uint32_t leaders = rounds.leaders(round);
      if (std::uint32_t* out = tile.record.push_bits(count_ones(leaders) * rounds.head_bits())) {
        const auto heads =
            Warp::lanes([&](unsigned lane) { return (leaders >> lane & 1) != 0 ? blocks.heads()[lane] : 0; });
        Warp::put_in_turn(out, heads, leaders, rounds.head_bits());
      }
    }
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, std::uint32_t settings) {
    using Word = typename Tile::Word;
    using Warp = typename Tile::Warp;
    const Rounds<Tile> rounds(tile, settings);
    Strands<Word, Warp> rows;
    BITFOLD_NO_UNROLL
    for (unsigned round = rounds.count(); round-- > 0;) {
      const PlaneBlocks<Word, Warp> blocks = pop_heads(tile, rounds, round);
      Strands<Word, Warp> strands;
      blocks.unpack(strands, tile.record.pop(divide_up(blocks.byte_count(), 4)), 0);
      tile.set_strands(strands);
      if (rounds.is_regular()) return;
      const auto part = tile.gather([&](unsigned row, unsigned lane) {
        const unsigned index = row * kLanes + lane - rounds.first_value(round);
        const unsigned block = index / rounds.cut.values;
        return block < rounds.cut.count ? block * rounds.cut.lanes * kStrandValues + index % rounds.cut.values
                                        : kTileValues;
      });
      const bool is_first = round + 1 == rounds.count();
      BITFOLD_NO_UNROLL
      for (unsigned row = 0; row < kRows; ++row)
        Warp::each(
            [&](unsigned lane) { rows[row][lane] = part[row][lane] | (is_first ? 0 : rows[row][lane]); });
    }
    set_rows(tile, rows);
  }

 private:
  BITFOLD_FN static unsigned block_of(std::uint32_t settings) { return settings % kMaxBlockValues + 1; }

  /// A round takes as many blocks as the lanes hold.
  template <class Tile>
  struct Rounds {
    BlockCut cut;
    bool selects_outliers;
    unsigned length;

    BITFOLD_FN Rounds(const Tile& tile, std::uint32_t settings)
        : cut(block_of(settings), !TakesAnyBlock),
          selects_outliers(settings >= kMaxBlockValues),
          length(tile.length()) {}

    [[nodiscard]] BITFOLD_FN bool is_regular() const { return !TakesAnyBlock || cut.is_regular(); }
    [[nodiscard]] BITFOLD_FN unsigned count() const {
      return is_regular() ? 1 : divide_up(length, first_value(1));
    }
    [[nodiscard]] BITFOLD_FN unsigned first_value(unsigned round) const {
      return round * cut.count * cut.values;
    }
    [[nodiscard]] BITFOLD_FN unsigned head_bits() const {
      return PlaneHead::kRateBits + (selects_outliers ? 4 : 0);
    }

    /// The first lane of each block that starts within the tile's length.
    [[nodiscard]] BITFOLD_FN std::uint32_t leaders(unsigned round) const {
      return Tile::Warp::ballot([&](unsigned lane) {
        return cut.part_of(lane) == 0 && cut.block_of(lane) < cut.count &&
               first_value(round) + cut.first_value(lane) < length;
      });
    }
  };

  /// Heads that are not legal, or call for more than the record has, count as zeros.
  template <class Tile>
  BITFOLD_FN static auto pop_heads(Tile& tile, const Rounds<Tile>& rounds, unsigned round) {
    using Word = typename Tile::Word;
    using Warp = typename Tile::Warp;
    const std::uint32_t leaders = rounds.leaders(round);
    const auto listed = Warp::get_in_turn(tile.record.pop_bits(count_ones(leaders) * rounds.head_bits()),
                                          leaders, rounds.head_bits());
    const auto heads = Warp::pick_each(
        Warp::lanes([&](unsigned lane) { return (leaders >> lane & 1) != 0 ? listed[lane] : 0; }),
        [&](unsigned lane) { return lane - rounds.cut.part_of(lane); });
    PlaneBlocks<Word, Warp> blocks(rounds.cut, false);
    blocks.set_heads(heads);
    const bool do_fit =
        Warp::ballot([&](unsigned lane) { return !PlaneHead{heads[lane]}.fits(kBitsOf<Word>); }) == 0;
    if (BITFOLD_RARELY(!tile.record.require(do_fit && blocks.byte_count() <= 4 * tile.record.top())))
      blocks.set_heads(Warp::lanes([](unsigned) { return 0U; }));
    return blocks;
  }
};

using Planes = PlanesStage<true>;
using RegularPlanes = PlanesStage<false>;

}  // namespace bitfold

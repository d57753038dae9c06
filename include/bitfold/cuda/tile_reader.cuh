// A warp decodes tiles of an indexed frame: a preset into its registers, and an interpreter into shared
// memory. The second is a function of its own, which a kernel may call from many places and yet compiles
// once.
#pragma once

#include "bitfold/cuda/record_copy.cuh"
#include "bitfold/cuda/warp_tile.cuh"
#include "bitfold/engine/tile_index.hpp"

namespace bitfold::cuda {

/// Shared memory for one warp.
template <class Word>
struct alignas(16) ReaderScratch {
  std::uint32_t words[WarpTile<Word>::kBufferWords + kSkewWords];
};

template <class WordType, class PipelineType>
class TileReader {
 public:
  using Word = WordType;
  using Pipeline = PipelineType;
  using Warp = cuda::Warp;

  BITFOLD_DEVICE TileReader(const TileIndex& index, ReaderScratch<Word>& scratch)
      : index_(index), buffer_(scratch.words) {}

  [[nodiscard]] BITFOLD_DEVICE const TileIndex& index() const { return index_; }
  [[nodiscard]] BITFOLD_DEVICE Type type() const { return Pipeline::type(index_.type); }
  [[nodiscard]] BITFOLD_DEVICE TileSpot spot(std::uint32_t tile) const { return index_.spot<Pipeline>(tile); }

  BITFOLD_DEVICE Reading<Warp> read(const TileSpot& spot, Form form = {}) {
    Warp::sync();
    RecordFetch<Word>(spot.record, spot.entry).start(buffer_, spot.is_near_end);
    if constexpr (kIsInline) {
      return decode(tile_, index_.type, index_.step, spot, form, buffer_);
    } else {
      return decode_apart(index_.type, index_.step, spot, form, buffer_);
    }
  }

  /// Of the tile that was last read. The row must be known to the compiler.
  BITFOLD_DEVICE Word at(unsigned row, unsigned lane) {
    if constexpr (kIsInline) return tile_.at(row, lane);
    return reinterpret_cast<const Word*>(buffer_)[row * kLanes + lane];
  }

  /// All of them, by place. It lasts until the next `read`.
  BITFOLD_DEVICE const Word* words() {
    if constexpr (kIsInline) put_words(tile_, buffer_);
    return reinterpret_cast<const Word*>(buffer_);
  }

 private:
  static constexpr bool kIsInline = Pipeline::kGenerality == Generality::preset;
  using Tile = WarpTile<Word>;

  BITFOLD_DEVICE static Reading<Warp> decode(Tile& tile, Type type, std::uint64_t step, const TileSpot& spot,
                                             Form form, std::uint32_t* buffer) {
    std::uint32_t* record = RecordFetch<Word>(spot.record, spot.entry).finish(buffer, tile);
    const Reading<Warp> reading =
        decode_spot<Pipeline>(tile, type, Precision{.step = step}, spot, form, record);
    if (!form.takes_any_order) tile.arrange_by_rows();
    return reading;
  }

  __device__ __noinline__ static Reading<Warp> decode_apart(Type type, std::uint64_t step, TileSpot spot,
                                                            Form form, std::uint32_t* buffer) {
    Tile tile;
    form.takes_any_order = true;
    const Reading<Warp> reading = decode(tile, type, step, spot, form, in_shared(buffer));
    put_words(tile, in_shared(buffer));
    return reading;
  }

  BITFOLD_DEVICE static void put_words(Tile& tile, std::uint32_t* buffer) {
    tile.arrange_by_rows();
    Warp::sync();
    tile.each_place(kTileValues,
                    [buffer](Word word, unsigned place) { reinterpret_cast<Word*>(buffer)[place] = word; });
    Warp::sync();
  }

  const TileIndex& index_;
  std::uint32_t* buffer_;
  Tile tile_;
};

}  // namespace bitfold::cuda

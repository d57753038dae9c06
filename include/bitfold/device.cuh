// Decodes a frame inside your own kernel: a tile of 1024 values by a warp, several by a block, or one value
// by one thread. The values need never reach global memory. Blocks must be one-dimensional, of whole warps.
//
//     const bitfold::View view(frame);                 // On the host, once.
//     const bitfold::DeviceView<float> field(view);    // Pass it to the kernel by value.
//
//     __shared__ bitfold::TileScratch<float> scratch[kWarps];
//     const auto tile = field.read_tile(number, scratch[warp]);
//     tile.for_each([&](float value, unsigned row) { ... });
#pragma once

#include "bitfold/cuda/tile_reader.cuh"
#include "bitfold/engine/footprint.hpp"
#include "bitfold/engine/point_reader.hpp"
#include "bitfold/stages/registry.hpp"
#include "bitfold/view.hpp"

namespace bitfold {

template <class T>
using WordFor = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// Shared memory for one warp, which it may use for any views whose values are no wider than `T`.
template <class T>
using TileScratch = cuda::ReaderScratch<WordFor<T>>;

template <class T>
BITFOLD_FN T value_of(WordFor<T> word) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::conditional_t<sizeof(T) == 1, std::uint8_t, WordFor<T>>>(word));
  } else {
    return bits_as<T>(static_cast<std::conditional_t<sizeof(T) == 2, std::uint16_t, WordFor<T>>>(word));
  }
}

/// Where a tile's values belong. Place p is row p / 32 of lane p % 32.
struct LanePlaces {
  Footprint<cuda::Warp> footprint;
  /// Bit r says that this lane's row r lies inside the array and is not null. Other rows hold anything.
  std::uint32_t valid;

  [[nodiscard]] BITFOLD_DEVICE bool is_valid(unsigned row) const { return (valid >> row & 1) != 0; }
  /// Of a row's value in the array, in C order.
  [[nodiscard]] BITFOLD_DEVICE std::uint64_t index(unsigned row) const {
    return footprint.index(row * kLanes + cuda::Warp::lane());
  }
};

/// One lane's share of a tile. It stays in registers as long as rows are known to the compiler.
template <class T>
struct LaneValues : LanePlaces {
  T values[kRows];

  /// Calls f(value, row) for the valid rows.
  template <class F>
  BITFOLD_DEVICE void for_each(F f) const {
    const auto run = [&](std::uint32_t rows) BITFOLD_INLINED {
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row) {
        if ((rows >> row & 1) != 0) f(values[row], row);
      }
    };
    BITFOLD_MOSTLY(valid == ~0U) ? run(~0U) : run(valid);
  }

  /// The valid rows whose value satisfies `predicate`, as bits.
  template <class Predicate>
  [[nodiscard]] BITFOLD_DEVICE std::uint32_t where(Predicate predicate) const {
    std::uint32_t rows = 0;
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) {
      if (predicate(values[row])) rows |= 1U << row;
    }
    return rows & valid;
  }
};

/// Shared memory into which a block of so many warps decodes as many tiles.
template <class T, unsigned WarpCount>
struct BlockTiles {
  TileScratch<T> scratch[WarpCount];
  std::uint32_t valid[WarpCount][kLanes];

  /// `tile` counts from the first that was read.
  [[nodiscard]] BITFOLD_DEVICE T value(unsigned tile, unsigned place) const {
    return value_of<T>(reinterpret_cast<const WordFor<T>*>(scratch[tile].words)[place]);
  }
  [[nodiscard]] BITFOLD_DEVICE bool is_valid(unsigned tile, unsigned place) const {
    return (valid[tile][place % kLanes] >> place / kLanes & 1) != 0;
  }
};

/// A `View` for kernels, which must be done before the view ends. `T` is as for `View::tiles`.
///
/// By default it reads any frame of built-in stages. A `Preset` of engine/stage.hpp as the `Pipeline`
/// compiles faster, runs faster and takes fewer registers, and the constructor then refuses other frames.
template <class T, class Pipeline = BuiltinStages>
class DeviceView {
  using Word = WordFor<T>;
  using Reader = cuda::TileReader<Word, Pipeline>;

 public:
  explicit DeviceView(const View& view) : index_(view.index()) {
    view.check_element<T>();
    view.check_kernel(reads);
  }

  /// Whether this pipeline class takes the frame.
  static bool can_read(const View& view) { return view.is_read_by(reads); }

  [[nodiscard]] BITFOLD_FN std::uint64_t size() const { return index_.value_count; }
  /// Frames of one axis have the same tiles if they have the same size: tile t starts at value 1024 t.
  [[nodiscard]] BITFOLD_FN std::uint32_t tile_count() const { return index_.tile_count; }

  /// All threads of a warp call this together, with one number below `tile_count()`.
  template <class Scratch>
  BITFOLD_DEVICE LaneValues<T> read_tile(std::uint32_t number, Scratch& scratch) const {
    Reader reader = reader_in(scratch);
    LaneValues<T> tile{read(reader, number), {}};
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row)
      tile.values[row] = value_of<T>(reader.at(row, cuda::Warp::lane()));
    return tile;
  }

  /// The same into memory, such as shared, with room for 1024 values. The warp may read them all on return.
  template <class Scratch>
  BITFOLD_DEVICE LanePlaces read_tile(std::uint32_t number, Scratch& scratch, T* values) const {
    const LaneValues<T> tile = read_tile(number, scratch);
    BITFOLD_UNROLL
    for (unsigned row = 0; row < kRows; ++row) values[row * kLanes + cuda::Warp::lane()] = tile.values[row];
    cuda::Warp::sync();
    return tile;
  }

  /// All threads of a block of `WarpCount` warps call this together. Returns how many tiles from `first`
  /// there were to read, which all threads may then use until they call it again.
  template <unsigned WarpCount>
  BITFOLD_DEVICE unsigned read_tiles(std::uint32_t first, BlockTiles<T, WarpCount>& tiles) const {
    const unsigned count = lesser(greater(tile_count(), first) - first, WarpCount);
    cuda::sync_block();
    if (const unsigned warp = cuda::Warp::number(); warp < count) {
      Reader reader = reader_in(tiles.scratch[warp]);
      tiles.valid[warp][cuda::Warp::lane()] = read(reader, first + warp).valid;
      reader.words();
    }
    cuda::sync_block();
    return count;
  }

  /// Of the value at a place of a tile that lies inside the array, in C order.
  [[nodiscard]] BITFOLD_DEVICE std::uint64_t index(std::uint32_t tile, unsigned place) const {
    return Footprint<cuda::Warp>(index_.spot<Pipeline>(tile)).index(place);
  }

  struct Value {
    T value;  ///< 0 for a null.
    bool is_null;
  };

  /// By one thread, for an index below `size()`. It takes a few loads in a frame that `PointStages` runs. In
  /// any other the thread decodes the whole tile, so with a pipeline class that takes those, a kernel that
  /// calls this needs kilobytes of local memory for each thread.
  [[nodiscard]] BITFOLD_DEVICE Value read_value(std::uint64_t index) const {
    using Stages = typename Pipeline::InAnyOrder;
    const auto [tile, place] = index_.locate(index);
    const TileSpot spot = index_.spot<Pipeline>(tile);
    Point<Word> point{};
    if (constexpr bool kHasOnlyPoints = Stages::kDecodesPoints && !Pipeline::kTakesBoxes;
        kHasOnlyPoints || spot.segment->reads_points) {
      point = read_point<Word, Stages>(index_, spot, place);
    } else if constexpr (!kHasOnlyPoints) {
      point = read_point_in_tile<Word, Stages>(index_, spot, place);
    }
    return {value_of<T>(point.word), point.is_null};
  }

 private:
  static bool reads(const ArraySpec& spec, const IndexedSegment& segment) {
    return can_decode<Pipeline>(spec, segment);
  }

  template <class Scratch>
  BITFOLD_DEVICE Reader reader_in(Scratch& scratch) const {
    static_assert(sizeof(Scratch) >= sizeof(TileScratch<T>) && alignof(Scratch) >= alignof(TileScratch<T>));
    return Reader(index_, reinterpret_cast<TileScratch<T>&>(scratch));
  }

  BITFOLD_DEVICE static LanePlaces read(Reader& reader, std::uint32_t number) {
    const TileSpot spot = reader.spot(number);
    const std::uint32_t nulls = reader.read(spot).nulls.mine;
    const Footprint<cuda::Warp> footprint(spot);
    return {footprint, footprint.inside().mine & ~nulls};
  }

  TileIndex index_;
};

}  // namespace bitfold

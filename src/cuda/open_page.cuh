// A page as the decoder's warps share it, and the work of finding its records and their places.
#pragma once

#include "cuda/blocks.cuh"

namespace bitfold::cuda {

/// What only the classes that take dictionaries, nulls or slices have to know of a page's segment.
struct PageExtras {
  StoredTable stored;
  const SegmentJob* large_table;  ///< Null unless its entries must be read one by one.
  void* validity;
  std::int64_t first_bit;
  std::uint32_t wanted_begin;
  std::uint32_t wanted_end;
};

template <class Word, class Pipeline>
struct OpenPage {
  struct alignas(16) Tile {
    TileSite site;
    TileEntry entry;
    std::uint32_t first_word;  ///< Of its record, in the page.
  };

  Tile tiles[kMostTiles<Word, Pipeline>];
  ListedStrides strides;
  Coding coding;
  Precision precision;
  PageExtras extras;
  Outcome* outcome;
  std::byte* values;  ///< Of the segment.
  const std::byte* data;
  std::uint32_t tile_count;  ///< 0 if the page is not legal.
  bool has_checked_records;  ///< Not if it is uniform, or if another block checks it.
  bool is_near_end;          ///< Of the frame.
  std::uint64_t due_check;   ///< What the records must add to the check.
  std::uint64_t checks[kPageWarps<Word>];
  Faults faults[kPageWarps<Word>];

  [[nodiscard]] BITFOLD_DEVICE RecordFetch<Word> fetch_of(unsigned tile) const {
    return {data + std::size_t{4} * tiles[tile].first_word, tiles[tile].entry};
  }

  BITFOLD_DEVICE void clear() {
    if (Warp::lane() < kPageWarps<Word>) {
      checks[Warp::lane()] = 0;
      faults[Warp::lane()] = 0;
    }
    Warp::once([&] { due_check = tile_count = 0; });
  }

  /// By one thread, after all tiles.
  BITFOLD_DEVICE void close() const {
    std::uint64_t check = 0;
    Faults all = 0;
    for (unsigned warp = 0; warp < kPageWarps<Word>; ++warp) {
      check += checks[warp];
      all |= faults[warp];
    }
    if (check != due_check) all = kBrokenPage;
    if (all != 0) report(*outcome, Status::damaged, flaw_of(all));
  }
};

/// Opening a page keeps the block's other warps waiting, so two warps share it, with a lane a tile each.
template <class Word, class Pipeline>
class PageOpener {
 public:
  /// A page of a segment or, if `is_table`, of its table.
  BITFOLD_DEVICE PageOpener(const DecodeArguments& arguments, const SegmentJob& segment, std::uint32_t number,
                            bool is_table)
      : arguments_(arguments),
        segment_(segment),
        job_(is_table ? arguments.tables.segments[segment.table] : segment),
        number_(number),
        is_table_(is_table),
        item_(arguments.items[segment.array]),
        frame_(frame_of(item_)) {
    const Stretch whole = find_segment(frame_, segment);
    if (has_table()) stored_ = find_table(whole, segment, arguments.tables.segments[segment.table]);
    bytes_ = find_page(is_table ? stored_.body : whole, job_, number);
  }

  /// Finds the records. `page.tile_count` stays 0 unless they are all inside the page.
  BITFOLD_DEVICE void read_table(OpenPage<Word, Pipeline>& page, bool checks) const {
    Warp::once([&] { page.outcome = arguments_.outcomes + segment_.array; });
    // This is reported with the headers.
    if (!(Pipeline::kTakesNullsAndSlices ? can_write(item_, segment_) : is_aligned(item_.array, type())))
      return;
    const unsigned tile_count = this->tile_count();
    const PageTable<Warp> table(bytes_.data, static_cast<unsigned>(bytes_.size) / 4, type(), tile_count,
                                Pipeline::kTakesNullsAndSlices && job_.is_nullable);
    if (!table.is_legal) return Warp::once([&] { page.faults[0] = kBrokenPage; });
    if (Warp::lane() < tile_count) {
      page.tiles[Warp::lane()].entry = {table.entries.mine};
      page.tiles[Warp::lane()].first_word = table.first_words.mine;
    }
    Warp::once([&] {
      page.data = bytes_.data;
      page.tile_count = tile_count;
      page.has_checked_records = checks && !table.is_uniform;
      page.is_near_end = bytes_.data + bytes_.size + sizeof(uint4) > frame_.data + frame_.size;
      page.due_check = checks ? table.due_check - cut_job().page_seed(number_) : 0;
    });
  }

  /// Finds where the values go.
  BITFOLD_DEVICE void find_sites(OpenPage<Word, Pipeline>& page) const {
    if (bytes_.size == 0) return;
    if (Warp::lane() < tile_count())
      page.tiles[Warp::lane()].site = PageOf<Pipeline>{cut_job(), number_}.site(Warp::lane());
    copy_words(page.coding, job_.coding());
    page.strides.set(Pipeline::shape(job_.shape), job_.strides);
    Warp::once([&] {
      page.values = static_cast<std::byte*>(item_.array) + segment_.first_byte;
      page.precision.step = step_of(frame_, segment_, arguments_.pass.arrays);
      if constexpr (kHasExtras<Pipeline>) page.extras = extras();
    });
    // Between them, the blocks ask for all of the frame a few microseconds before it is needed.
    constexpr std::uint64_t kAheadBytes = 1 << 20;
    if (is_table_ || bytes_.data + bytes_.size + kAheadBytes > frame_.data + frame_.size) return;
    BITFOLD_NO_UNROLL
    for (unsigned at = 128 * Warp::lane(); at < bytes_.size; at += 128 * kLanes)
      prefetch_to_l2(bytes_.data + kAheadBytes + at);
  }

 private:
  [[nodiscard]] BITFOLD_DEVICE bool has_table() const {
    return Pipeline::kTakesDictionaries && segment_.has_table();
  }
  [[nodiscard]] BITFOLD_DEVICE Type type() const { return Pipeline::type(segment_.type); }
  [[nodiscard]] BITFOLD_DEVICE unsigned tile_count() const {
    return PageOf<Pipeline>{cut_job(), number_}.tile_count();
  }

  /// Of a copy, the compiler loads only what is used.
  [[nodiscard]] BITFOLD_DEVICE SegmentJob cut_job() const {
    SegmentJob job = job_;
    if (is_table_) job.cut_table(stored_.entry_count);
    return job;
  }

  [[nodiscard]] BITFOLD_DEVICE PageExtras extras() const {
    const SegmentJob* table = has_table() ? arguments_.tables.segments + segment_.table : nullptr;
    return {is_table_ ? StoredTable{} : stored_,
            table != nullptr && !is_small_table(*table) ? table : nullptr,
            job_.is_nullable ? item_.validity : nullptr,
            segment_.first_value(),
            job_.wanted_begin,
            job_.wanted_end};
  }

  const DecodeArguments& arguments_;
  const SegmentJob& segment_;
  const SegmentJob& job_;
  std::uint32_t number_;
  bool is_table_;
  const DecompressItem& item_;
  Stretch frame_;
  StoredTable stored_;
  Stretch bytes_;
};

}  // namespace bitfold::cuda

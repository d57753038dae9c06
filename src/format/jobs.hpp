// What both back ends' executors are told about a frame, and how they find their way in it. Nothing here
// believes a frame: every offset is compared with the frame's size before it is followed.
#pragma once

#include "format/headers.hpp"
#include "format/stages.hpp"

namespace bitfold {

/// One array of a run. With no header it stands for a single segment, coded without the frame around it.
struct ArrayJob {
  Precision precision;
  std::uint64_t stored_step = 0;   ///< For decoding a single segment, which has no header to say it.
  double range_fraction = 0;       ///< Above 0 where each run must work out the bound from its data.
  std::uint64_t ignored_word = 0;  ///< What that range leaves out.
  std::uint64_t value_count = 0;
  std::uint32_t first_word = 0;  ///< Of its header, in the run's table of headers.
  Type type = Type::u8;
};

/// What it takes to code any one tile of a segment.
struct Coding {
  TileShape shape;
  Strides strides;
  Program program;
  Type type = Type::u8;
};

inline constexpr std::uint32_t kNoTable = ~0U;

/// The values of a segment's dictionary are its *table*, which has a job of its own.
struct SegmentJob : Coding {
  Tiling tiling;
  std::int64_t first_byte = 0;   ///< In its array; negative if that is a slice that starts within it.
  std::uint32_t first_page = 0;  ///< In its pass.
  std::uint32_t page_count = 0;
  std::uint32_t index_start = 0;  ///< In words: where the entry of its first page is.
  std::uint32_t array = 0;
  std::uint32_t array_first_page = 0;
  std::uint32_t number = 0;             ///< In its frame.
  std::uint32_t position = 0;           ///< Among its array's segments in this run,
  std::uint32_t directory_entries = 0;  ///< and how many of those follow the first.
  std::uint32_t frame_header_words = 0;
  std::uint32_t table = kNoTable;  ///< Among the tables of its pass.
  std::uint32_t owner = 0;         ///< Of a table: its segment, in the pass.
  /// Of a slice, which decodes the pages that hold these of the segment's values.
  std::uint32_t wanted_begin = 0;
  std::uint32_t wanted_end = ~0U;
  bool is_nullable = false;
  SegmentHeader header;

  [[nodiscard]] BITFOLD_FN const Coding& coding() const { return *this; }
  [[nodiscard]] BITFOLD_FN bool is_last() const { return position == directory_entries; }
  [[nodiscard]] BITFOLD_FN std::uint32_t prefix_words() const { return index_start + page_count; }
  [[nodiscard]] BITFOLD_FN bool has_table() const { return table != kNoTable; }
  [[nodiscard]] BITFOLD_FN bool is_slice() const { return wanted_end != ~0U; }
  [[nodiscard]] BITFOLD_FN std::uint32_t first_wanted_page() const {
    return wanted_begin / kTileValues / page_tiles(type);
  }
  [[nodiscard]] BITFOLD_FN std::uint32_t wanted_page_count() const {
    return is_slice() ? divide_up(wanted_end, kTileValues * page_tiles(type)) - first_wanted_page()
                      : page_count;
  }
  [[nodiscard]] BITFOLD_FN std::int64_t first_value() const { return first_byte >> element_bytes_log2(type); }
  [[nodiscard]] BITFOLD_FN std::uint64_t directory_bytes() const {
    return bitfold::directory_bytes(directory_entries + 1);
  }
  [[nodiscard]] BITFOLD_FN std::uint64_t page_seed(std::uint32_t page) const {
    return check_seed(number + 1, page + 1);
  }
  [[nodiscard]] BITFOLD_FN std::uint32_t first_tile(std::uint32_t page) const {
    return page * page_tiles(type);
  }
  [[nodiscard]] BITFOLD_FN unsigned tiles_in(std::uint32_t page) const {
    return lesser(page_tiles(type), greater(tiling.tile_count, first_tile(page)) - first_tile(page));
  }
  /// The offset in the segment of the word that says where `page` ends, counted from the end of the
  /// index. A table's comes before them.
  [[nodiscard]] BITFOLD_FN std::uint32_t index_entry(std::uint32_t page) const {
    return 4 * (index_start + page);
  }
  /// Where `page` begins and ends, in words from the start of the segment.
  [[nodiscard]] BITFOLD_FN std::uint64_t page_start(const std::byte* segment, std::uint32_t page) const {
    return page == 0 && !has_table() ? prefix_words() : page_end(segment, page - 1);
  }
  [[nodiscard]] BITFOLD_FN std::uint64_t page_end(const std::byte* segment, std::uint32_t page) const {
    return std::uint64_t{prefix_words()} + load_u32(segment + index_entry(page));
  }

  /// A table is planned for its capacity, and this cuts it to the entries that it has. Their number goes into
  /// its checks. The pages that it no longer needs stay, with no tiles.
  BITFOLD_FN void cut_table(std::uint32_t entry_count) {
    tiling.extent.x = entry_count;
    tiling.tile_count = divide_up(entry_count, kTileValues);
    number += entry_count;
  }
};

/// Aims `tile` at tile `number` of a segment, and returns the byte of the segment at which it starts.
template <class Tile>
BITFOLD_FN std::uint32_t aim(Tile& tile, const Tiling& tiling, std::uint32_t number) {
  const TileBox box = tiling.box(number);
  tile.shape = tiling.shape;
  tile.extent = box.extent;
  return box.first_value << element_bytes_log2(tile.type);
}

/// Tells a tile whose first value is `first` which of its places a slice wants.
template <class Tile>
BITFOLD_FN void clip(Tile& tile, std::uint32_t first, std::uint32_t wanted_begin, std::uint32_t wanted_end) {
  tile.wanted_begin = lesser(greater(wanted_begin, first) - first, unsigned{kTileValues});
  tile.wanted_end = lesser(greater(wanted_end, first) - first, unsigned{kTileValues});
}

/// Part of a frame. It is empty if it could not be found.
struct Stretch {
  const std::byte* data = nullptr;
  std::uint64_t size = 0;
};

BITFOLD_FN Stretch find_segment(Stretch frame, const SegmentJob& job) {
  const std::uint64_t header_bytes = std::uint64_t{4} * job.frame_header_words;
  if (frame.size < header_bytes + job.directory_bytes()) return {};
  const std::uint64_t directory = frame.size - job.directory_bytes();
  const std::uint64_t entry = directory + kDirectoryEntryBytes * job.position;
  const std::uint64_t begin =
      job.position == 0 ? header_bytes : load_u64(frame.data + (entry - kDirectoryEntryBytes));
  const std::uint64_t end = job.is_last() ? directory : load_u64(frame.data + entry);
  if (begin > end || end > directory || end - begin < std::uint64_t{4} * job.prefix_words()) return {};
  return {frame.data + begin, end - begin};
}

BITFOLD_FN Stretch find_page(Stretch segment, const SegmentJob& job, std::uint32_t page) {
  if (segment.size == 0) return {};
  const std::uint64_t begin = job.page_start(segment.data, page);
  const std::uint64_t end = job.page_end(segment.data, page);
  const bool fits = page + 1 == job.page_count ? 4 * end == segment.size : 4 * end <= segment.size;
  if (!fits || end < begin + kCheckWords || end > begin + kMaxPageWords) return {};
  return {segment.data + 4 * begin, 4 * (end - begin)};
}

/// A frame's own step, since a range bound gives each frame of a plan a different one.
BITFOLD_FN std::uint64_t step_of(Stretch frame, const SegmentJob& job, const ArrayJob* arrays) {
  return job.frame_header_words == 0 ? arrays[job.array].stored_step
                                     : load_u64(frame.data + std::size_t{4} * header_word::kStep);
}

/// Whether the frame's header is whole and describes the array that `planned` does. Bounds may differ.
BITFOLD_FN Status check_frame_header(Stretch frame, const std::uint32_t* planned, unsigned word_count) {
  if (frame.size < kFramePrefixBytes) return Status::damaged;
  const std::uint32_t version = load_u32(frame.data + std::size_t{4} * header_word::kVersion);
  if (load_u32(frame.data) != planned[header_word::kMagic]) return Status::not_a_frame;
  if ((version & 0xFFFF) != kFormatVersion) return Status::unsupported;
  const unsigned stored_words = version >> 16;
  if (stored_words < header_word::kShape + kCheckWords ||
      stored_words > lesser<std::uint64_t>(frame.size, kMaxFrameHeaderBytes) / 4 ||
      !ends_in_check(frame.data, stored_words, check_seed(0, 0))) {
    return Status::damaged;
  }
  for (unsigned i = 0; i < word_count - kCheckWords; ++i) {
    const bool may_differ = i >= header_word::kBound && i < header_word::kShape;
    if (!may_differ && load_u32(frame.data + std::size_t{4} * i) != planned[i]) return Status::plan_mismatch;
  }
  const std::uint32_t array = planned[header_word::kArray];
  return is_legal_step(static_cast<Bound::Kind>(array >> 24 & 3), static_cast<Type>(array & 0xFF),
                       load_u64(frame.data + std::size_t{4} * header_word::kStep))
             ? Status::ok
             : Status::damaged;
}

/// Whether a segment's header, and the frame's if it is the first, are whole and as planned.
BITFOLD_FN Status check_headers(Stretch frame, const SegmentJob& job,
                                const std::uint32_t* planned_frame_header) {
  if (job.position == 0 && job.frame_header_words > 0) {
    const Status status = check_frame_header(frame, planned_frame_header, job.frame_header_words);
    if (status != Status::ok) return status;
  }
  const Stretch segment = find_segment(frame, job);
  if (segment.size == 0) return Status::damaged;
  bool is_as_planned = true;
  for (unsigned i = 0; i < job.header.word_count; ++i) {
    is_as_planned &= load_u32(segment.data + std::size_t{4} * i) == job.header.words[i];
  }
  if (is_as_planned) return Status::ok;
  const unsigned stored_words = SegmentHeader::word_count_from(load_u32(segment.data));
  return stored_words <= segment.size / 4 &&
                 ends_in_check(segment.data, stored_words, check_seed(job.number + 1, 0))
             ? Status::plan_mismatch
             : Status::damaged;
}

/// Word `i` of the planned header, with the bound and step of this run.
BITFOLD_FN std::uint32_t stamped_word(const std::uint32_t* planned, unsigned i, const Precision& precision) {
  if (i < header_word::kBound || i >= header_word::kFill) return planned[i];
  const auto pair = i < header_word::kStep ? bits_as<std::uint64_t>(precision.bound) : precision.step;
  return static_cast<std::uint32_t>(pair >> (i - header_word::kBound) % 2 * 32);
}

/// Writes what goes before a segment's index: its header, and the frame's if it is the first. Threads may
/// share the work, each taking every `stride`th word from its `first`.
BITFOLD_FN void write_headers(std::byte* frame, std::uint64_t segment_start, const SegmentJob& job,
                              const std::uint32_t* planned, const Precision& precision, unsigned first = 0,
                              unsigned stride = 1) {
  BITFOLD_NO_UNROLL
  for (std::size_t i = first; i < job.header.word_count; i += stride)
    store_u32(frame + segment_start + 4 * i, job.header.words[i]);
  if (job.position > 0 || job.frame_header_words == 0) return;

  // The check is a sum, so only the words that differ from the plan's have to be taken again.
  const unsigned checked = job.frame_header_words - kCheckWords;
  std::uint64_t check = std::uint64_t{planned[checked + 1]} << 32 | planned[checked];
  for (unsigned i = header_word::kBound; i < header_word::kFill; ++i) {
    check += check_term(stamped_word(planned, i, precision), i) - check_term(planned[i], i);
  }
  BITFOLD_NO_UNROLL
  for (unsigned i = first; i < job.frame_header_words; i += stride) {
    store_u32(frame + std::size_t{4} * i, i < checked
                                              ? stamped_word(planned, i, precision)
                                              : static_cast<std::uint32_t>(check >> 32 * (i - checked)));
  }
}

}  // namespace bitfold

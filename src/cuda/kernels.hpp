// What the host passes to each kernel. Every pointer is to memory that the device can address.
#pragma once

#include "bitfold/stages/registry.hpp"
#include "cuda/runtime.hpp"

namespace bitfold::cuda {

/// Jobs that each own a stretch of numbers, such as segments and their pages.
struct Owners {
  const std::uint32_t* firsts = nullptr;  ///< Rising from 0.
  std::uint32_t count = 0;
  std::uint32_t numbers_each = 0;  ///< Set where all but the last own as many, and the last no more.
};

struct DevicePass {
  const SegmentJob* segments = nullptr;
  Owners page_owners;
  std::uint32_t page_count = 0;
  const ArrayJob* arrays = nullptr;
  const std::uint32_t* header_words = nullptr;
};

inline constexpr unsigned kBundlePages = 32;

// The size of a small table's index; see code_index.cuh.
inline constexpr unsigned kIndexSlotsPerBucket = 4;
BITFOLD_FN unsigned index_bucket_count(const SegmentJob& table) {
  return 1U << bit_length(greater(table.tiling.extent.x, 16U) - 1);
}
BITFOLD_FN unsigned index_bytes(unsigned bucket_count) {
  return (2 * kIndexSlotsPerBucket + 1) * bucket_count;
}

/// An index in global memory, aligned to 16 bytes.
struct StoredIndex {
  const std::byte* data = nullptr;
  std::uint32_t bucket_count = 0;  ///< 0 for none.
};

struct EncodeArguments {
  DevicePass pass;
  Items<CompressItem> items;
  Outcome* outcomes;
  const Precision* resolved;  ///< One for each array, or null if the plan's own hold.
  // The workspace, all zero at the launch:
  std::uint32_t* next_ticket;
  std::uint32_t* page_words;      ///< One for each page.
  std::uint32_t* bundle_words;    ///< One for each `kBundlePages`.
  std::uint64_t* segment_starts;  ///< One for each segment.
  // From earlier launches, one for each table:
  const CodeBook* books = nullptr;
  const Outcome* table_bodies = nullptr;
  const StoredIndex* indexes = nullptr;  ///< Null unless the launch has room for them.
};

/// A second page halves what a block's start costs. With more, blocks drift apart and memory slows down.
inline constexpr unsigned kMostBlockPages = 2;
/// This many blocks take consecutive pages at the same time, and then the next ones.
inline constexpr unsigned kBlocksAbreast = 32;

BITFOLD_FN bool is_small_table(const SegmentJob& table) {
  return table.tiling.extent.x <= kSmallDictionaryEntries;
}

/// Takes `header_blocks` with one thread for each segment, then a block for each page of a table, which
/// checks it, and then one for each `pages_per_block`. Where there are tables, those must be of one segment.
struct DecodeArguments {
  DevicePass pass;
  DevicePass tables;
  Items<DecompressItem> items;
  Outcome* outcomes;  ///< All zero at the launch.
  std::uint32_t header_blocks;
  std::uint32_t pages_per_block;
};

inline constexpr unsigned kSamplesPerBlock = 4;

/// Takes `blocks_per_trial` blocks for each of the trials that `numbers` lists.
struct MeasureArguments {
  const Sampling* samplings;
  const Trial* trials;
  const std::uint32_t* numbers;
  std::uint32_t blocks_per_trial;
  Score* scores;           ///< All zero at the launch.
  std::uint64_t* moments;  ///< The same, or null; see `Executor::sum_moments`.
};

struct Measurer {
  bool (*runs)(const Sampling&, const Program&);
  Kernel<MeasureArguments> kernel;
};
std::vector<Measurer> builtin_measurers();

inline constexpr std::uint64_t kScanChunkBytes = 128 << 10;

/// The first kernel takes one block for each chunk, and the second one for each scan.
struct ScanArguments {
  const Scan* scans = nullptr;
  Owners chunk_owners;  ///< From `first_chunks`.
  Extremes* chunks = nullptr;
  Extremes* totals = nullptr;  ///< Out, unless null.
  // For a plan, which has the values only when it runs:
  Items<CompressItem> items{};
  const ArrayJob* arrays = nullptr;
  Precision* resolved = nullptr;  ///< Out, unless null.
};
Kernel<ScanArguments> scan_chunks_kernel();
Kernel<ScanArguments> merge_chunks_kernel();

/// The first chunk of each scan, and then the number of all. An empty scan has one, to keep these rising.
std::vector<std::uint32_t> first_chunks(std::span<const Scan> scans);

struct Move {
  Stretch from;
  std::byte* to;
};
/// Takes one block for each move.
Kernel<const Move*> move_kernel();

}  // namespace bitfold::cuda

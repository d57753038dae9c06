// Making dictionaries on the device, and putting their tables into frames.
#pragma once

#include "cuda/kernels.hpp"

namespace bitfold::cuda {

/// Where making dictionaries leaves what coding their tables and segments needs. One of each for every table.
struct TableHandover {
  SegmentJob* jobs = nullptr;  ///< Cut to their entries.
  CompressItem* items = nullptr;
  CodeBook* books = nullptr;
  StoredIndex* indexes = nullptr;
  Outcome* outcomes = nullptr;  ///< For the encoder to fill.
  std::byte* bodies = nullptr;
};

/// A set of dictionaries whose jobs are on a device. It only enqueues work.
class DeviceDictionaries {
 public:
  /// `table_jobs` is empty if the tables will not be coded.
  DeviceDictionaries(const Dictionaries& dictionaries, std::span<const SegmentJob> table_jobs,
                     Tables& tables);

  /// The memory that the calls below work in, aligned to 8 bytes.
  [[nodiscard]] std::size_t memory_bytes() const;
  /// The kernels that they launch in all, with or without `index`.
  [[nodiscard]] unsigned launch_count(bool indexes) const;

  void gather(const Tables& tables, Items<CompressItem> arrays, std::byte* memory, Stream stream) const;
  /// After `gather`. `table_jobs` is null if the tables will not be coded.
  TableHandover give_codes(const Tables& tables, const SegmentJob* table_jobs, std::byte* memory,
                           Stream stream) const;
  /// After that, for an encoder that looks codes up in shared memory.
  void index(const SegmentJob* table_jobs, const TableHandover& handover, Stream stream) const;
  /// After the tables are coded, and then the segments with `encoded`.
  void place(const TableHandover& handover, const EncodeArguments& encoded, Stream stream) const;

 private:
  [[nodiscard]] unsigned key_bits() const;

  Dictionaries dictionaries_;
  std::uint32_t count_;
  std::uint32_t chunk_count_ = 0;
  std::uint32_t chunk_step_ = 1;
  std::uint32_t blocks_each_ = 1;
  std::size_t body_bytes_ = 0;
  std::size_t jobs_at_;
  std::size_t first_chunks_at_ = 0;
  std::size_t body_starts_at_ = 0;
};

/// Sorts each dictionary's keys, of so many bits, and returns which of the two buffers then has them.
std::uint64_t* sort_keys(const DictionaryJob* jobs, std::uint32_t job_count, const DictionarySpace& space,
                         std::uint64_t key_count, unsigned key_bits, Stream stream);
unsigned sort_launch_count(std::uint64_t key_count, unsigned key_bits);

}  // namespace bitfold::cuda

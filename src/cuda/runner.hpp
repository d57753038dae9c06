#pragma once

#include "cuda/dictionaries.hpp"
#include "cuda/presets.hpp"

namespace bitfold::cuda {

/// Work whose tables are on a device. A run is a memset and one kernel for each word size; a range bound
/// adds two kernels that find the range, and encoding with dictionaries those that make and place them.
class DeviceRunner final : public Runner {
 public:
  /// Adds its tables to `tables`, which the caller uploads and then hands to `bind`.
  DeviceRunner(const Work& work, int device, bool forgo_presets, Tables& tables);
  void bind(const Tables& tables) { tables_ = tables; }

  [[nodiscard]] std::size_t workspace_bytes() const override { return workspace_bytes_; }
  [[nodiscard]] Launches launches() const override;
  void compress(Items<CompressItem> items, Outcome* outcomes, void* workspace, Stream stream) const override;
  void decompress(Items<DecompressItem> items, Outcome* outcomes, Stream stream) const override;

 private:
  // Members that end in `_at` are offsets: in the tables, or for `..._space_at` in the workspace.
  struct LoadedJobs {
    std::size_t segments_at = 0;
    std::size_t first_pages_at = 0;
    std::uint32_t segment_count = 0;
    std::uint32_t page_count = 0;
    std::uint32_t pages_each = 0;
    Encoder encoder;
    unsigned encoder_blocks = 0;
    std::size_t ticket_space_at = 0;
    std::size_t sizes_space_at = 0;
    std::size_t bundles_space_at = 0;
    std::size_t starts_space_at = 0;
  };

  struct LoadedPass {
    LoadedJobs segments;
    LoadedJobs tables;
    Kernel<DecodeArguments> decoder;
    std::uint32_t decoder_pages = 1;
    std::optional<DeviceDictionaries> dictionaries;
    std::size_t dictionaries_space_at = 0;
  };

  struct LoadedRanges {
    std::size_t scans_at;
    std::size_t first_chunks_at;
    std::uint32_t chunk_count;
    std::size_t chunks_space_at;
    std::size_t resolved_space_at;
  };

  std::size_t reserve_space(std::size_t bytes);
  LoadedJobs load_jobs(const JobList& jobs, const JobList& their_tables, Tables& tables);
  void load_pass(const Pass& pass, Tables& tables);
  void load_ranges(const Work& work, Tables& tables);
  [[nodiscard]] DevicePass on_device(const LoadedJobs& jobs) const;
  [[nodiscard]] EncodeArguments encoding(const LoadedJobs& jobs, Items<CompressItem> items, Outcome* outcomes,
                                         void* workspace) const;

  int device_;
  bool forgo_presets_;
  std::uint32_t array_count_;
  Tables tables_;
  std::size_t arrays_at_;
  std::size_t header_words_at_;
  std::size_t table_arrays_at_;
  std::vector<LoadedPass> passes_;
  std::optional<LoadedRanges> ranges_;
  std::size_t zeroed_bytes_ = 0;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace bitfold::cuda

#include "cuda/presets.hpp"

#include <algorithm>

namespace bitfold::cuda {
namespace {

/// A decoder also runs the tables.
const PageKernels& fastest_for(const JobList& jobs, const JobList& tables, bool forgo_presets) {
  static const std::vector<PageKernels> all = [] {
    std::vector<PageKernels> list;
    for (const auto family : {field_kernels, column_kernels, chosen_kernels, lossless_field_kernels,
                              dictionary_kernels, general_kernels_32, general_kernels_64})
      std::ranges::copy(family(), std::back_inserter(list));
    return list;
  }();
  return *std::ranges::find_if(all, [&](const PageKernels& kernels) {
    return (!forgo_presets || kernels.reads_large_tables) &&
           std::ranges::all_of(jobs.segments, kernels.runs) &&
           std::ranges::all_of(tables.segments, kernels.runs) &&
           (kernels.reads_large_tables || std::ranges::all_of(tables.segments, is_small_table));
  });
}

}  // namespace

Encoder encode_kernel(const JobList& jobs, const JobList& tables, int device, bool forgo_presets) {
  const PageKernels& kernels = fastest_for(jobs, {}, forgo_presets);
  Encoder encoder{kernels.encoder};
  if (!kernels.keeps_index) return encoder;
  unsigned bytes = 0;
  for (const SegmentJob& table : tables.segments) {
    if (is_small_table(table)) bytes = std::max(bytes, index_bytes(index_bucket_count(table)));
  }
  int limit = 0;
  check(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  Kernel<EncodeArguments>& kernel = encoder.kernel;
  kernel.most_shared_bytes =
      std::min(kernel.shared_bytes + index_bytes(kSmallDictionaryEntries), static_cast<unsigned>(limit));
  encoder.takes_indexes = bytes > 0 && kernel.shared_bytes + bytes <= kernel.most_shared_bytes;
  if (encoder.takes_indexes) kernel.shared_bytes += bytes;
  return encoder;
}

Kernel<DecodeArguments> decode_kernel(const Pass& pass, bool forgo_presets) {
  unsigned entry_count = 0;
  for (const SegmentJob& table : pass.tables.segments) {
    if (is_small_table(table)) entry_count = std::max(entry_count, table.tiling.tile_count * kTileValues);
  }
  const unsigned word_bytes = has_wide_words(pass.segments.front().type) ? 8 : 4;
  Kernel<DecodeArguments> kernel = fastest_for(pass, pass.tables, forgo_presets).decoder;
  kernel.most_shared_bytes += word_bytes * kSmallDictionaryEntries;
  kernel.shared_bytes += word_bytes * entry_count;
  return kernel;
}

}  // namespace bitfold::cuda

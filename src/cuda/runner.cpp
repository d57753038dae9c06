#include "cuda/runner.hpp"

#include <algorithm>

namespace bitfold::cuda {
namespace {

template <class T>
T* space(void* workspace, std::size_t offset) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(workspace) + offset);
}

// A sector that two tiles share is read from memory unless both write it at nearly the same time, which
// blocks of one page do best.
constexpr unsigned kSectorBytes = 32;

bool starts_a_sector(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kSectorBytes == 0;
}

bool has_own_sectors(const SegmentJob& job) {
  const bool is_one_line = job.tiling.extent.volume() == job.tiling.extent.x;
  return !job.tiling.transposed && (is_one_line || job.strides.y * type_bytes(job.type) % kSectorBytes == 0);
}

std::uint32_t pages_each(const Pass& pass) {
  const std::uint32_t each = pass.segments.front().page_count;
  const auto is_in_step = [&](const SegmentJob& job) {
    return job.first_page % each == 0 && job.page_count <= each;
  };
  return std::ranges::all_of(pass.segments, is_in_step) ? each : 0;
}

}  // namespace

DeviceRunner::DeviceRunner(const Work& work, int device, Tables& tables)
    : device_(device),
      array_count_(static_cast<std::uint32_t>(work.arrays.size())),
      arrays_at_(tables.add(work.arrays)),
      header_words_at_(tables.add(work.header_words)) {
  for (const Pass& pass : work.passes) {
    if (!pass.segments.empty()) load_pass(pass, tables);
  }
  zeroed_bytes_ = workspace_bytes_;
  if (work.needs_ranges()) load_ranges(work, tables);
}

std::size_t DeviceRunner::reserve_space(std::size_t bytes) {
  const std::size_t offset = workspace_bytes_;
  workspace_bytes_ += divide_up(bytes, 8) * 8;
  return offset;
}

void DeviceRunner::load_pass(const Pass& pass, Tables& tables) {
  std::vector<std::uint32_t> first_pages;
  for (const SegmentJob& job : pass.segments) first_pages.push_back(job.first_page);
  const Kernel<EncodeArguments> encoder = encode_kernel(pass);
  const Kernel<DecodeArguments> decoder = decode_kernel(pass);
  encoder.prepare();
  decoder.prepare();
  const bool is_long = pass.page_count >= 4 * kMostBlockPages * decoder.resident_blocks(device_);
  const std::uint32_t decoder_pages =
      is_long && std::ranges::all_of(pass.segments, has_own_sectors) ? kMostBlockPages : 1;
  passes_.push_back({tables.add(pass.segments), tables.add(first_pages),
                     static_cast<std::uint32_t>(first_pages.size()), pass.page_count, pages_each(pass),
                     encoder, decoder, lesser(encoder.resident_blocks(device_), pass.page_count),
                     decoder_pages, reserve_space(sizeof(std::uint32_t)),
                     reserve_space(sizeof(std::uint32_t) * pass.page_count),
                     reserve_space(sizeof(std::uint32_t) * divide_up(pass.page_count, kBundlePages)),
                     reserve_space(sizeof(std::uint64_t) * first_pages.size())});
}

void DeviceRunner::load_ranges(const Work& work, Tables& tables) {
  std::vector<Scan> scans;
  for (const ArrayJob& array : work.arrays)
    scans.push_back({nullptr, array.value_count, array.ignored_word, array.type});
  const std::vector<std::uint32_t> firsts = first_chunks(scans);
  scan_chunks_kernel().prepare();
  merge_chunks_kernel().prepare();
  ranges_ = {tables.add(scans), tables.add(firsts), firsts.back(),
             reserve_space(sizeof(Extremes) * firsts.back()),
             reserve_space(sizeof(Precision) * array_count_)};
}

DevicePass DeviceRunner::on_device(const LoadedPass& pass) const {
  return {tables_.at<SegmentJob>(pass.segments_at),
          {tables_.at<std::uint32_t>(pass.first_pages_at), pass.segment_count, pass.pages_each},
          pass.page_count,
          tables_.at<ArrayJob>(arrays_at_),
          tables_.at<std::uint32_t>(header_words_at_)};
}

void DeviceRunner::compress(Items<CompressItem> items, Outcome* outcomes, void* workspace,
                            Stream stream) const {
  const DeviceScope scope(device_);
  check(cudaMemsetAsync(workspace, 0, zeroed_bytes_, stream));
  Precision* resolved = nullptr;
  if (ranges_) {
    resolved = space<Precision>(workspace, ranges_->resolved_space_at);
    const ScanArguments arguments{
        .scans = tables_.at<Scan>(ranges_->scans_at),
        .chunk_owners = {tables_.at<std::uint32_t>(ranges_->first_chunks_at), array_count_},
        .chunks = space<Extremes>(workspace, ranges_->chunks_space_at),
        .items = items,
        .arrays = tables_.at<ArrayJob>(arrays_at_),
        .resolved = resolved};
    scan_chunks_kernel().launch(ranges_->chunk_count, stream, arguments);
    merge_chunks_kernel().launch(array_count_, stream, arguments);
  }
  for (const LoadedPass& pass : passes_) {
    pass.encoder.launch(
        pass.encoder_blocks, stream,
        {on_device(pass), items, outcomes, resolved, space<std::uint32_t>(workspace, pass.ticket_space_at),
         space<std::uint32_t>(workspace, pass.sizes_space_at),
         space<std::uint32_t>(workspace, pass.bundles_space_at),
         space<std::uint64_t>(workspace, pass.starts_space_at)});
  }
}

void DeviceRunner::decompress(Items<DecompressItem> items, Outcome* outcomes, Stream stream) const {
  const DeviceScope scope(device_);
  check(cudaMemsetAsync(outcomes, 0, sizeof(Outcome) * array_count_, stream));
  for (const LoadedPass& pass : passes_) {
    const std::uint32_t header_blocks = divide_up(pass.segment_count, pass.decoder.block_threads);
    const std::uint32_t pages = starts_a_sector(items.only.array) ? pass.decoder_pages : 1;
    const std::uint32_t page_blocks =
        pages == 1 ? pass.page_count : divide_up(pass.page_count, pages * kBlocksAbreast) * kBlocksAbreast;
    pass.decoder.launch(header_blocks + page_blocks, stream,
                        {on_device(pass), items, outcomes, header_blocks, pages});
  }
}

}  // namespace bitfold::cuda

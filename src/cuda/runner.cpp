#include "cuda/runner.hpp"

#include <algorithm>

namespace bitfold::cuda {
namespace {

template <class T>
T* space(void* workspace, std::size_t offset) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(workspace) + offset);
}

bool all_start_at_multiples(const JobList& jobs, std::uint32_t pages) {
  return std::ranges::all_of(jobs.segments,
                             [&](const SegmentJob& job) { return job.first_page % pages == 0; });
}

std::uint32_t pages_each(const JobList& jobs) {
  const std::uint32_t each = jobs.segments.front().wanted_page_count();
  const auto fits = [&](const SegmentJob& job) { return job.wanted_page_count() <= each; };
  return all_start_at_multiples(jobs, each) && std::ranges::all_of(jobs.segments, fits) ? each : 0;
}

std::uint32_t pages_per_block(const Pass& pass, unsigned resident_blocks) {
  const bool is_long = pass.page_count >= 4 * kMostBlockPages * resident_blocks;
  const bool blocks_share_tables =
      pass.tables.segments.empty() || all_start_at_multiples(pass, kMostBlockPages * kBlocksAbreast);
  return is_long && blocks_share_tables ? kMostBlockPages : 1;
}

}  // namespace

DeviceRunner::DeviceRunner(const Work& work, int device, bool forgo_presets, Tables& tables)
    : device_(device),
      forgo_presets_(forgo_presets),
      array_count_(static_cast<std::uint32_t>(work.arrays.size())),
      arrays_at_(tables.add(work.arrays)),
      header_words_at_(tables.add(work.header_words)),
      table_arrays_at_(tables.add(std::vector<ArrayJob>(
          greater(work.passes[0].tables.segments.size(), work.passes[1].tables.segments.size())))) {
  for (const Pass& pass : work.passes) {
    if (!pass.segments.empty()) load_pass(pass, tables);
  }
  zeroed_bytes_ = workspace_bytes_;
  for (LoadedPass& pass : passes_) {
    if (pass.dictionaries) pass.dictionaries_space_at = reserve_space(pass.dictionaries->memory_bytes());
  }
  if (work.needs_ranges()) load_ranges(work, tables);
}

std::size_t DeviceRunner::reserve_space(std::size_t bytes) {
  const std::size_t offset = workspace_bytes_;
  workspace_bytes_ += divide_up(bytes, 8) * 8;
  return offset;
}

DeviceRunner::LoadedJobs DeviceRunner::load_jobs(const JobList& jobs, const JobList& their_tables,
                                                 Tables& tables) {
  std::vector<std::uint32_t> first_pages;
  for (const SegmentJob& job : jobs.segments) first_pages.push_back(job.first_page);
  const Encoder encoder = encode_kernel(jobs, their_tables, device_, forgo_presets_);
  encoder.kernel.prepare();
  return {tables.add(jobs.segments),
          tables.add(first_pages),
          static_cast<std::uint32_t>(first_pages.size()),
          jobs.page_count,
          pages_each(jobs),
          encoder,
          lesser(encoder.kernel.resident_blocks(device_), jobs.page_count),
          reserve_space(sizeof(std::uint32_t)),
          reserve_space(sizeof(std::uint32_t) * jobs.page_count),
          reserve_space(sizeof(std::uint32_t) * divide_up(jobs.page_count, kBundlePages)),
          reserve_space(sizeof(std::uint64_t) * first_pages.size())};
}

void DeviceRunner::load_pass(const Pass& pass, Tables& tables) {
  LoadedPass& loaded = passes_.emplace_back();
  loaded.segments = load_jobs(pass, pass.tables, tables);
  loaded.decoder = decode_kernel(pass, forgo_presets_);
  loaded.decoder.prepare();
  loaded.decoder_pages = pages_per_block(pass, loaded.decoder.resident_blocks(device_));
  if (pass.tables.segments.empty()) return;
  loaded.tables = load_jobs(pass.tables, {}, tables);
  loaded.dictionaries.emplace(pass.dictionaries, pass.tables.segments, tables);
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

DevicePass DeviceRunner::on_device(const LoadedJobs& jobs) const {
  return {tables_.at<SegmentJob>(jobs.segments_at),
          {tables_.at<std::uint32_t>(jobs.first_pages_at), jobs.segment_count, jobs.pages_each},
          jobs.page_count,
          tables_.at<ArrayJob>(arrays_at_),
          tables_.at<std::uint32_t>(header_words_at_)};
}

EncodeArguments DeviceRunner::encoding(const LoadedJobs& jobs, Items<CompressItem> items, Outcome* outcomes,
                                       void* workspace) const {
  return {on_device(jobs),
          items,
          outcomes,
          nullptr,
          space<std::uint32_t>(workspace, jobs.ticket_space_at),
          space<std::uint32_t>(workspace, jobs.sizes_space_at),
          space<std::uint32_t>(workspace, jobs.bundles_space_at),
          space<std::uint64_t>(workspace, jobs.starts_space_at)};
}

Launches DeviceRunner::launches() const {
  Launches launches{ranges_ ? 2U : 0U, 0};
  for (const LoadedPass& pass : passes_) {
    ++launches.to_compress;
    ++launches.to_decompress;
    // Their tables take an encoder too.
    if (pass.dictionaries)
      launches.to_compress += 1 + pass.dictionaries->launch_count(pass.segments.encoder.takes_indexes);
  }
  return launches;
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
    EncodeArguments arguments = encoding(pass.segments, items, outcomes, workspace);
    arguments.resolved = resolved;
    TableHandover handover;
    if (pass.dictionaries) {
      auto* memory = space<std::byte>(workspace, pass.dictionaries_space_at);
      pass.dictionaries->gather(tables_, items, memory, stream);
      handover = pass.dictionaries->give_codes(tables_, on_device(pass.tables).segments, memory, stream);
      EncodeArguments of_tables = encoding(pass.tables, {handover.items}, handover.outcomes, workspace);
      of_tables.pass.segments = handover.jobs;
      of_tables.pass.arrays = tables_.at<ArrayJob>(table_arrays_at_);
      pass.tables.encoder.kernel.launch(pass.tables.encoder_blocks, stream, of_tables);
      if (pass.segments.encoder.takes_indexes) {
        pass.dictionaries->index(on_device(pass.tables).segments, handover, stream);
        arguments.indexes = handover.indexes;
      }
      arguments.books = handover.books;
      arguments.table_bodies = handover.outcomes;
    }
    pass.segments.encoder.kernel.launch(pass.segments.encoder_blocks, stream, arguments);
    if (pass.dictionaries) pass.dictionaries->place(handover, arguments, stream);
  }
}

void DeviceRunner::decompress(Items<DecompressItem> items, Outcome* outcomes, Stream stream) const {
  const DeviceScope scope(device_);
  check(cudaMemsetAsync(outcomes, 0, sizeof(Outcome) * array_count_, stream));
  for (const LoadedPass& pass : passes_) {
    const std::uint32_t page_count = pass.segments.page_count;
    const std::uint32_t header_blocks = divide_up(pass.segments.segment_count, pass.decoder.block_threads);
    const std::uint32_t pages = pass.decoder_pages;
    const std::uint32_t page_blocks =
        pages == 1 ? page_count : divide_up(page_count, pages * kBlocksAbreast) * kBlocksAbreast;
    pass.decoder.launch(
        header_blocks + pass.tables.page_count + page_blocks, stream,
        {on_device(pass.segments), on_device(pass.tables), items, outcomes, header_blocks, pages});
  }
}

}  // namespace bitfold::cuda

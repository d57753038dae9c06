#include "cuda/presets.hpp"

#include <algorithm>
#include <mutex>
#include <shared_mutex>

namespace bitfold::cuda {
namespace {

struct Catalogue {
  std::shared_mutex mutex;
  std::vector<PageKernels> page_kernels;  ///< The fastest first.
  std::vector<Measurer> measurers = builtin_measurers();

  Catalogue() {
    for (const auto family :
         {field_kernels, column_kernels, chosen_kernels, lossless_field_kernels, narrow_kernels,
          nullable_kernels, plane_field_kernels, dictionary_kernels, dense_field_kernels,
          dense_column_kernels, lean_kernels_32, lean_kernels_64, general_kernels_32, general_kernels_64})
      std::ranges::copy(family(), std::back_inserter(page_kernels));
  }
};

Catalogue& catalogue() {
  static Catalogue all;
  return all;
}

[[noreturn]] void throw_no_kernel(std::span<const Program> programs, bool forgo_presets) {
  std::string names;
  for (const Program& program : programs) {
    for (const StageCode code : std::span(program.stages, program.size)) {
      const std::string name = std::string("'").append(find_stage(code.id())->name).append("'");
      if (code.id() >= kFirstUserStage && names.find(name) == std::string::npos)
        names += (names.empty() ? "" : " and ") + name;
    }
  }
  throw Error(Status::unsupported, "no GPU kernel runs stage " + names +
                                       " in this pipeline and on this array: pass register_kernels " +
                                       (forgo_presets ? "an Interpreter" : "a Preset or Interpreter") +
                                       " that does, or use the CPU");
}

/// A decoder also runs the tables.
PageKernels fastest_for(const JobList& jobs, const JobList& tables, bool forgo_presets) {
  const std::shared_lock lock(catalogue().mutex);
  for (const PageKernels& kernels : catalogue().page_kernels) {
    if ((!forgo_presets || kernels.generality == Generality::general) &&
        std::ranges::all_of(jobs.segments, kernels.runs) &&
        std::ranges::all_of(tables.segments, kernels.runs) &&
        (kernels.reads_large_tables || std::ranges::all_of(tables.segments, is_small_table)))
      return kernels;
  }
  std::vector<Program> programs;
  for (const JobList* list : {&jobs, &tables}) {
    for (const SegmentJob& job : list->segments) programs.push_back(job.program);
  }
  throw_no_kernel(programs, forgo_presets);
}

}  // namespace

void enrol(const PageKernels& kernels) {
  const std::scoped_lock lock(catalogue().mutex);
  std::vector<PageKernels>& all = catalogue().page_kernels;
  if (std::ranges::none_of(
          all, [&](const PageKernels& other) { return other.encoder.function == kernels.encoder.function; }))
    all.insert(std::ranges::lower_bound(all, kernels.generality, {}, &PageKernels::generality), kernels);
}

void enrol(const Measurer& measurer) {
  const std::scoped_lock lock(catalogue().mutex);
  std::vector<Measurer>& all = catalogue().measurers;
  if (std::ranges::count(all, measurer.runs, &Measurer::runs) == 0) all.push_back(measurer);
}

std::vector<MeasureLaunch> measure_launches(const Trials& trials) {
  const std::shared_lock lock(catalogue().mutex);
  const std::vector<Measurer>& measurers = catalogue().measurers;
  std::vector<MeasureLaunch> launches;
  for (const Measurer& measurer : measurers) launches.push_back({measurer.kernel, {}});
  for (std::uint32_t number = 0; const Trial& trial : trials.list) {
    const auto found = std::ranges::find_if(measurers, [&](const Measurer& measurer) {
      return measurer.runs(trials.sampling_of(trial), trial.program);
    });
    if (found == measurers.end()) throw_no_kernel({&trial.program, 1}, false);
    launches[found - measurers.begin()].numbers.push_back(number++);
  }
  return launches;
}

Encoder encode_kernel(const JobList& jobs, const JobList& tables, int device, bool forgo_presets) {
  const PageKernels kernels = fastest_for(jobs, {}, forgo_presets);
  Encoder encoder{kernels.encoder};
  Kernel<EncodeArguments>& kernel = encoder.kernel;
  const unsigned limit = attribute_of(device, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (!kernels.keeps_index) {
    const unsigned teams = std::clamp(limit / kernel.shared_bytes, 1U, kernels.most_teams);
    kernel.most_shared_bytes *= teams;
    if (jobs.page_count >= teams * attribute_of(device, cudaDevAttrMultiProcessorCount) &&
        (kernels.is_long || jobs.has_masks)) {
      kernel.block_threads *= teams;
      kernel.shared_bytes *= teams;
    }
    return encoder;
  }
  unsigned bytes = 0;
  for (const SegmentJob& table : tables.segments) {
    if (is_small_table(table)) bytes = std::max(bytes, index_bytes(index_bucket_count(table)));
  }
  kernel.most_shared_bytes = std::min(kernel.shared_bytes + index_bytes(kSmallDictionaryEntries), limit);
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

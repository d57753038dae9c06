// Which kernels run a list of jobs.
#pragma once

#include "cuda/kernels.hpp"

namespace bitfold::cuda {

struct PageKernels {
  bool (*runs)(const SegmentJob&);
  Generality generality;
  bool reads_large_tables;
  bool keeps_index;
  unsigned most_teams;  ///< In a block of the encoder.
  bool is_long;         ///< Whether its code for a plain tile overflows the instruction cache.
  // With one team, and no room for a dictionary:
  Kernel<EncodeArguments> encoder;
  Kernel<DecodeArguments> decoder;
};

// Each is a file in presets/. The earlier ones are faster, and the last two run any job of built-in stages.
std::vector<PageKernels> field_kernels();
std::vector<PageKernels> column_kernels();
std::vector<PageKernels> chosen_kernels();
std::vector<PageKernels> lossless_field_kernels();
std::vector<PageKernels> narrow_kernels();
std::vector<PageKernels> nullable_kernels();
std::vector<PageKernels> plane_field_kernels();
std::vector<PageKernels> dictionary_kernels();
std::vector<PageKernels> dense_field_kernels();
std::vector<PageKernels> dense_column_kernels();
std::vector<PageKernels> lean_kernels_32();
std::vector<PageKernels> lean_kernels_64();
std::vector<PageKernels> general_kernels_32();
std::vector<PageKernels> general_kernels_64();

/// For kernels that a user has compiled. Page kernels go before the others of their generality.
void enrol(const PageKernels& kernels);
void enrol(const Measurer& measurer);

struct Encoder {
  Kernel<EncodeArguments> kernel;
  bool takes_indexes = false;
};

struct MeasureLaunch {
  Kernel<MeasureArguments> kernel;
  std::vector<std::uint32_t> numbers;  ///< Of its trials.
};

/// The fastest that can run all of the jobs. These three throw if there is none, for want of a user's stage.
Encoder encode_kernel(const JobList& jobs, const JobList& tables, int device, bool forgo_presets);
Kernel<DecodeArguments> decode_kernel(const Pass& pass, bool forgo_presets);
std::vector<MeasureLaunch> measure_launches(const Trials& trials);

}  // namespace bitfold::cuda

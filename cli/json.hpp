// The reports that --json prints.
#pragma once

#include "bitfold/pipeline.hpp"

namespace bitfold::cli {

struct BenchResult {
  Device device = Device::cpu;
  double encode_gb_per_s = 0;
  double decode_gb_per_s = 0;
  double largest_error = 0;
};

std::string info_json(std::string_view file_name, const FrameInfo& info);

/// The same members, and the measurements.
std::string bench_json(std::string_view file_name, const FrameInfo& info, const BenchResult& result);

std::string stages_json(std::span<const StageDescription> stages);

}  // namespace bitfold::cli

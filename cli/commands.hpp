// The commands, one source file each. They throw on failure.
#pragma once

#include "bitfold/types.hpp"
#include "io/array_source.hpp"
#include "selection.hpp"

namespace bitfold::cli {

/// The checked command line. Each command reads the members that it has options for.
struct Arguments {
  std::string input;
  std::string output;
  std::optional<std::string> original;
  io::ExpectedSpec expected;
  Options options;
  std::optional<std::string> format;  ///< Of a bare stream, in place of a frame.
  Execution execution;
  std::optional<Selection> selection;
  bool force = false;
  bool json = false;
};

void run_compress(const Arguments& arguments);
void run_decompress(const Arguments& arguments);
void run_info(const Arguments& arguments);
void run_verify(const Arguments& arguments);
void run_bench(const Arguments& arguments);
void run_stages(const Arguments& arguments);

}  // namespace bitfold::cli

// What the options of a bare stream ask for, checked against one array, and the passes that do it.
#pragma once

#include "bare/cell_lines.hpp"
#include "bare/job.hpp"

namespace bitfold::bare {

/// One pass or both, in the order of encoding. Between two lie the residuals.
struct Passes {
  std::optional<LineJob> lines;
  std::optional<Job> blocks;

  [[nodiscard]] std::uint64_t between_bytes() const { return lines && blocks ? lines->residual_bytes() : 0; }
};

struct Recipe {
  std::string format;
  Type type = Type::i32;
  Bound bound{};
  Steps steps;  ///< Under a range bound, they wait for `set_bound`.
  Grid grid;
  Packing packing;
  std::uint32_t value_before = 0;

  /// Throws what is wrong with the options.
  static Recipe of(const ArraySpec& spec, const Options& options);

  void set_bound(double absolute);
  /// Throws under a range bound.
  void check_resolved() const;

  /// The job that takes the array to its blocks if the stages can be fused, and else its residuals.
  [[nodiscard]] Job job(bool is_fused) const;
  [[nodiscard]] Passes passes(bool may_fuse) const;

  [[nodiscard]] std::uint64_t array_bytes() const { return grid.extent.volume() * type_bytes(type); }
  [[nodiscard]] std::uint64_t least_stream_bytes() const;
  [[nodiscard]] std::uint64_t max_stream_bytes() const;
  /// Of a stream in a plan's run.
  [[nodiscard]] unsigned alignment() const {
    return packing.is_bp32() || packing.layout == Layout::raw ? packing.word_bytes : 1;
  }
};

}  // namespace bitfold::bare

// Generated columns as Vortex would store them, in a machine's memory, with the values that they stand for.
#pragma once

#include "sample.hpp"

namespace bitfold::bench {

class TreeSample {
 public:
  TreeSample(const Machine& machine, Type type, std::uint64_t array_bytes);

  // Each of these fills `sample.original`, and returns the tree for it.
  /// Unsigned integers over a frame of reference, from `offset` in the first chunk.
  Tree packed(unsigned width, unsigned offset = 0);
  /// Packed u32, of which one in `spacing` is a patch.
  Tree patched(unsigned width, unsigned spacing);
  /// Floats with two decimals.
  Tree alp(unsigned width);
  /// f64 with eight kinds of top bits.
  Tree alp_rd(unsigned right_width);
  /// Packed codes into plain u32.
  Tree dictionary(std::uint32_t entry_count);
  /// u32 in about so many runs, whose ends and values are plain or packed.
  Tree runs(std::uint64_t run_count, bool is_packed = false);

  Sample sample;
  std::uint64_t stored_bytes = 0;

 private:
  using Words = std::vector<std::uint64_t>;

  /// Whole copies of `pattern` and a part of one.
  void repeat(Bytes to, std::span<const std::byte> pattern) const;
  Bytes store(std::span<const std::byte> pattern, std::uint64_t bytes);
  Tree load(Type type, const Words& pattern, std::uint64_t length);
  Tree unpack(Type type, const Words& pattern, unsigned width, std::uint64_t length, unsigned offset = 0);
  void expect(const Words& pattern) const;

  const Machine& machine_;
  Type type_;
  std::uint64_t length_;
  std::vector<Buffer> buffers_;
};

}  // namespace bitfold::bench

// One thread's share of a bare stream, on the best SIMD target that the CPU has.
#pragma once

#include "bare/job.hpp"

namespace bitfold::cpu {

struct TileRun {
  std::uint32_t first;
  std::uint32_t end;
};

/// Writes the heads to the stream, if it has room for all, and the payloads to `out`, which holds
/// `kMaxTileBytes` for each tile. Returns their size.
std::size_t encode_tiles(const bare::Job& job, TileRun run, const bare::EncodeBuffers& buffers,
                         std::byte* out);

/// The byte after the payloads that start at byte `start`. For interleaved bp32 it is 0 if that cannot be
/// found, or if `start` is.
std::uint64_t skip_tiles(const bare::Job& job, TileRun run, const bare::DecodeBuffers& buffers,
                         std::uint64_t start);

/// The payloads must lie within the stream. Takes and returns the value before the next, for bp32.
std::uint32_t decode_tiles(const bare::Job& job, TileRun run, const bare::DecodeBuffers& buffers,
                           std::uint64_t start, std::uint32_t value_before);

}  // namespace bitfold::cpu

// What the host passes to the kernels for bare streams.
#pragma once

#include "bare/cell_lines.hpp"
#include "bare/job.hpp"
#include "cuda/runtime.hpp"

namespace bitfold::cuda {

/// A warp takes a tile, or a chunk of interleaved bp32.
inline constexpr unsigned kBareWarps = 8;
inline constexpr unsigned kBareThreads = kBareWarps * kLanes;
inline constexpr unsigned kChunkWords = 1024;

/// A lane moves eight quads of a tile, each four values that follow each other in the stream.
inline constexpr unsigned kLaneQuads = 8;
/// In a warp's scratch, a ninth quad after each strand's eight keeps both ways through it free of bank
/// conflicts.
inline constexpr unsigned kStrandPitch = kLaneQuads + 1;
BITFOLD_FN unsigned slot_of(unsigned quad) { return quad + quad / kLaneQuads; }

/// In the workspace, and all zero at the launch.
struct Sums {
  std::uint32_t* next_ticket;
  std::uint64_t* states;  ///< One for each block.
};

template <class Buffers>
struct TileArguments {
  bare::Job job;
  Buffers buffers;
  /// Where the three bits that count a lane's quads lie in a quad's number.
  std::uint32_t quad_shift;
  bool has_aligned_quads;  ///< Whether each is one aligned stretch of the array.
  std::uint64_t quad_offsets[kLaneQuads];
  std::uint32_t quad_slots[kLaneQuads];
  Sums sums;  ///< Of sizes to encode, and of the differences of bp32 to decode.
};
using BareEncodeArguments = TileArguments<bare::EncodeBuffers>;

struct BareDecodeArguments : TileArguments<bare::DecodeBuffers> {
  std::uint32_t survey_count;
  std::uint32_t survey_share;  ///< For each block, in units of 2^-32.
  Sums surveys;
  // In the workspace too:
  std::uint32_t* exits;        ///< One for each chunk of interleaved bp32.
  std::uint64_t* tile_starts;  ///< Plus 1, for each tile and for the end of the last.
};

Kernel<BareEncodeArguments> bare_encode_kernel(const bare::Job& job);
Kernel<BareDecodeArguments> bare_decode_kernel(const bare::Job& job);

/// Takes a thread for each line, and one block at least.
struct LineArguments {
  bare::LineJob job;
  const void* from;
  void* to;
  bare::Outcome* outcome;
  std::optional<std::uint64_t> capacity_bytes;  ///< Where the residuals are the stream that is written.
};
Kernel<LineArguments> line_kernel(const bare::LineJob& job, bool encodes);

}  // namespace bitfold::cuda

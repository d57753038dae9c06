// One launch from an array to a bare stream, and one back. A block takes eight tiles.
#include "cuda/bare/survey.cuh"

namespace bitfold::cuda {
namespace {

template <class Element, class Packer>
__global__ void __launch_bounds__(kBareThreads, sizeof(Element) == 8 ? 3 : 4)
    encode_tiles(const __grid_constant__ BareEncodeArguments arguments) {
  const bare::Job& job = arguments.job;
  const bare::EncodeBuffers& buffers = arguments.buffers;
  auto& shared = shared_memory<BareShared>();
  const std::uint32_t block = draw_ticket(arguments.sums.next_ticket, shared.ticket);
  const unsigned warp = Warp::number();
  const std::uint32_t tile = block * kBareWarps + warp;
  const auto* array = in_global(static_cast<const Element*>(buffers.values));

  bare::Codes<Warp> codes;
  bare::Quantizer<Element> quantizer(job.steps);
  const StrandMover<Element, bare::EncodeBuffers> mover(arguments, tile, shared.scratch[warp]);
  mover.load(array, quantizer, codes);
  bare::to_residuals<Element, Warp>(job, tile, array, {mover.site().inside}, codes);
  Packer packer(job, tile);
  const unsigned bytes = packer.describe(codes);
  shared.sums.offer(arguments.sums.states, block, warp, bytes);

  packer.pack(codes, reinterpret_cast<std::uint32_t*>(shared.scratch[warp]));
  std::byte* stream = in_global(buffers.stream);
  if (job.first_payload <= buffers.stream_bytes) {
    packer.write_heads(stream);
    if (BITFOLD_RARELY(block == 0)) bare::write_surroundings(job, stream, threadIdx.x, kBareThreads);
  }
  const std::uint64_t start = job.first_payload + shared.sums.before(arguments.sums.states, block, warp);
  if (start + bytes <= buffers.stream_bytes) deliver(stream + start, shared.scratch[warp], bytes);
  if (tile + 1 == job.tile_count)
    Warp::once([&] { bare::report_written(*buffers.outcome, start + bytes, buffers.stream_bytes); });
  if constexpr (bare::Quantizer<Element>::kIsFloat) {
    const auto worst = Warp::greatest(quantizer.worst());
    Warp::once([&] { quantizer.report_worst(worst, *buffers.outcome); });
    if (BITFOLD_RARELY(Warp::vote(quantizer.has_refused()) != 0))
      bare::examine_strand(job, mover.site(), array, *buffers.outcome);
  }
}

/// Between them, the blocks ask for all of the payloads a few microseconds before they are needed.
BITFOLD_DEVICE void prefetch_ahead(const bare::DecodeBuffers& buffers, std::uint64_t start, unsigned count) {
  constexpr std::uint64_t kAheadBytes = 2 << 20;
  const std::uint64_t at = start + kAheadBytes + 128 * Warp::lane();
  if (128 * Warp::lane() < count && at < buffers.stream_bytes) prefetch_to_l2(buffers.stream + at);
}

template <class Element, class Packer>
__global__ void __launch_bounds__(kBareThreads, kIsBp32<Packer> ? 5 : 4)
    decode_tiles(const __grid_constant__ BareDecodeArguments arguments) {
  const bare::Job& job = arguments.job;
  const bare::DecodeBuffers& buffers = arguments.buffers;
  auto& shared = shared_memory<BareShared>();
  const bool is_interleaved = kIsBp32<Packer> && job.packing.is_interleaved();
  const bool carries = kIsBp32<Packer> && job.packing.is_delta;
  const unsigned warp = Warp::number();
  uint4* scratch = shared.scratch[warp];
  const auto* words = reinterpret_cast<const std::uint32_t*>(scratch);

  std::uint32_t block = blockIdx.x;
  Warp::Words heads{};
  const auto [start, end] = Surveyor<Packer>(arguments, shared).find([&] {
    if (carries) block = draw_ticket(arguments.sums.next_ticket, shared.ticket);
    heads = Packer(job, block * kBareWarps + warp).load_heads(in_global(buffers.stream));
    return block * kBareWarps + warp;
  });
  const std::uint32_t tile = block * kBareWarps + warp;
  Packer packer(job, tile);
  if (kIsBp32<Packer> && block == 0 && threadIdx.x == 0) bare::check_count(job, buffers);
  // A payload that is cut short has been reported, and decodes from whatever the scratch holds.
  const bool is_inside = end - start <= bare::kMaxTileBytes && end <= buffers.stream_bytes;
  const unsigned bytes = is_inside ? static_cast<unsigned>(end - start) : 0;
  const unsigned skew = fetch_stream(scratch, buffers, is_inside ? start : 0, bytes);
  prefetch_ahead(buffers, start, bytes);
  if (!is_interleaved) packer.take_heads(heads, *buffers.outcome);
  const StrandMover<Element, bare::DecodeBuffers> mover(arguments, tile, scratch);
  finish_fetch();
  if constexpr (kIsBp32<Packer>) {
    if (is_interleaved) packer.follow_heads([&](unsigned word) { return words[skew / 4 + word]; });
  }

  bare::Codes<Warp> codes;
  packer.unpack(codes, words, skew);
  bare::from_residuals<Warp>(job, codes);
  if (carries) shared.sums.offer(arguments.sums.states, block, warp, Warp::pick(codes.back(), kLanes - 1));
  mover.stage(codes);
  const auto before = carries ? job.value_before + static_cast<std::uint32_t>(
                                                       shared.sums.before(arguments.sums.states, block, warp))
                              : 0;
  mover.store(in_global(static_cast<Element*>(buffers.values)),
              [before, quantizer = bare::Quantizer<Element>(job.steps)](std::uint32_t code) {
                return quantizer.value(code + before);
              });
}

}  // namespace

Kernel<BareEncodeArguments> bare_encode_kernel(const bare::Job& job) {
  const auto function = job.packing.is_bp32() ? encode_tiles<std::int32_t, bare::Bp32Packer<Warp>>
                                              : bare::with_element(job.type, []<class Element>(Element) {
                                                  return encode_tiles<Element, bare::PlanePacker<Warp>>;
                                                });
  return {function, kBareThreads, sizeof(BareShared)};
}

Kernel<BareDecodeArguments> bare_decode_kernel(const bare::Job& job) {
  const auto function = job.packing.is_bp32() ? decode_tiles<std::int32_t, bare::Bp32Packer<Warp>>
                                              : bare::with_element(job.type, []<class Element>(Element) {
                                                  return decode_tiles<Element, bare::PlanePacker<Warp>>;
                                                });
  return {function, kBareThreads, sizeof(BareShared)};
}

}  // namespace bitfold::cuda

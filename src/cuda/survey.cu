// The kernels that look at data before it is coded: sampled sizes, ranges, and gathering headers.
#include "cuda/measurer.cuh"

namespace bitfold::cuda {
namespace {

constexpr unsigned kScanWarps = 8;
constexpr unsigned kScanThreads = kScanWarps * kLanes;
using WarpExtremes = Extremes[kScanWarps];

/// Right in thread 0.
BITFOLD_DEVICE Extremes merge_block(Extremes mine) {
  BITFOLD_NO_UNROLL
  for (unsigned distance = 1; distance < kLanes; distance *= 2) {
    const unsigned partner = Warp::lane() ^ distance;
    mine.merge({Warp::from_lane(mine.least, partner), Warp::from_lane(mine.next_least, partner),
                Warp::from_lane(mine.greatest, partner), Warp::from_lane(mine.next_greatest, partner)});
  }
  auto& warps = shared_memory<WarpExtremes>();
  Warp::once([&] { warps[threadIdx.x / kLanes] = mine; });
  sync_block();
  if (threadIdx.x == 0) {
    for (const Extremes& other : warps) mine.merge(other);
  }
  return mine;
}

template <class Float>
BITFOLD_DEVICE Extremes scan_share(const void* values, std::uint64_t first, const Scan& scan) {
  using Element = std::conditional_t<Float::kBits == 16, std::uint16_t, typename Float::Word>;
  constexpr unsigned kBatch = 128 / sizeof(typename Float::Word);
  const auto count =
      static_cast<unsigned>(lesser(scan.value_count - first, kScanChunkBytes / sizeof(Element)));
  const Element* chunk = static_cast<const Element*>(values) + first;
  Extremes mine;
  BITFOLD_NO_UNROLL
  for (unsigned at = threadIdx.x; at < count; at += kBatch * kScanThreads) {
    typename Float::Word words[kBatch];
    const Element* batch = chunk + at;
    const unsigned left = count - at;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kBatch; ++i)
      words[i] = i * kScanThreads < left ? batch[i * kScanThreads] : scan.ignored_word;
    mine.merge(extremes_of<Float>(kBatch, [&](unsigned i) { return words[i]; }, scan.ignored_word));
  }
  return mine;
}

__global__ void __launch_bounds__(kScanThreads, 4)
    scan_chunks(const __grid_constant__ ScanArguments arguments) {
  const std::uint32_t number = owner_of(arguments.chunk_owners, blockIdx.x);
  const Scan scan = arguments.scans[number];
  const void* values =
      scan.values != nullptr || scan.value_count == 0 ? scan.values : arguments.items[number].array;
  const std::uint64_t first =
      (blockIdx.x - arguments.chunk_owners.firsts[number]) * kScanChunkBytes >> element_bytes_log2(scan.type);
  Extremes mine;
  if (is_aligned(values, scan.type)) {
    with_any_float(scan.type, [&](auto layout) { mine = scan_share<decltype(layout)>(values, first, scan); });
  }
  mine = merge_block(mine);
  if (threadIdx.x == 0) arguments.chunks[blockIdx.x] = mine;
}

__global__ void __launch_bounds__(kScanThreads) merge_chunks(const ScanArguments arguments) {
  const std::uint32_t number = blockIdx.x;
  const std::uint32_t* firsts = arguments.chunk_owners.firsts;
  Extremes mine;
  for (std::uint32_t i = firsts[number] + threadIdx.x; i < firsts[number + 1]; i += kScanThreads)
    mine.merge(arguments.chunks[i]);
  mine = merge_block(mine);
  if (threadIdx.x != 0) return;
  if (arguments.totals != nullptr) arguments.totals[number] = mine;
  if (arguments.resolved == nullptr) return;
  const ArrayJob& array = arguments.arrays[number];
  Precision precision = array.precision;
  resolve_range_bound(precision, array.range_fraction, mine, array.type);
  arguments.resolved[number] = precision;
}

constexpr unsigned kMoveThreads = 256;

__global__ void __launch_bounds__(kMoveThreads) move_bytes(const Move* moves) {
  const Move move = moves[blockIdx.x];
  const std::uint64_t word_bytes = move.from.size / 4 * 4;
  for (std::uint64_t i = std::uint64_t{4} * threadIdx.x; i < word_bytes;
       i += std::uint64_t{4} * kMoveThreads) {
    store_u32(move.to + i, load_u32(move.from.data + i));
  }
  if (const std::uint64_t i = word_bytes + threadIdx.x; i < move.from.size) move.to[i] = move.from.data[i];
}

}  // namespace

std::vector<Measurer> builtin_measurers() {
  return {measurer_for<std::uint32_t, BuiltinStages>(), measurer_for<std::uint64_t, BuiltinStages>()};
}

Kernel<ScanArguments> scan_chunks_kernel() { return {scan_chunks, kScanThreads, sizeof(WarpExtremes)}; }
Kernel<ScanArguments> merge_chunks_kernel() { return {merge_chunks, kScanThreads, sizeof(WarpExtremes)}; }
Kernel<const Move*> move_kernel() { return {move_bytes, kMoveThreads, 0}; }

std::vector<std::uint32_t> first_chunks(std::span<const Scan> scans) {
  std::vector<std::uint32_t> firsts{0};
  for (const Scan& scan : scans) {
    const std::uint64_t chunks = divide_up(scan.value_count * type_bytes(scan.type), kScanChunkBytes);
    firsts.push_back(firsts.back() + static_cast<std::uint32_t>(greater<std::uint64_t>(chunks, 1)));
  }
  return firsts;
}

}  // namespace bitfold::cuda

#include "cuda/dictionaries.hpp"

#include <algorithm>

#include "cuda/blocks.cuh"

namespace bitfold::cuda {
namespace {

constexpr unsigned kGatherThreads = 512;
/// A block meets each distinct value once for the first time, and this many make that rare.
constexpr std::uint32_t kChunkValues = 1 << 17;
constexpr unsigned kSeenBytes = 64 << 10;
constexpr unsigned kSpreadThreads = 256;
constexpr unsigned kMostBlocksEach = 128;

struct GatherArguments {
  const DictionaryJob* jobs;
  Owners chunk_owners;
  Items<CompressItem> arrays;
  DictionarySpace space;
};

/// The words that a block has passed on already, in shared memory. It never has room for 0.
template <class Word>
struct SeenWords {
  static constexpr unsigned kCount = kSeenBytes / sizeof(Word);
  static constexpr unsigned kMostProbes = 8;
  Word words[kCount];

  /// Adds the word if there is room near its place.
  BITFOLD_DEVICE bool had(Word word) {
    unsigned i = multiply_high(scatter(word), kCount);
    BITFOLD_NO_UNROLL
    for (unsigned probes = 0; probes < kMostProbes; ++probes, i = (i + 1) % kCount) {
      const Word seen = load_atomically(words[i]);
      if (seen == word) return true;
      if (seen == 0 && claim_atomically(words[i], word) == 0) break;
    }
    return false;
  }
};

template <class Word>
__global__ void __launch_bounds__(kGatherThreads, 3)
    gather_values(const __grid_constant__ GatherArguments arguments) {
  constexpr unsigned kBatch = 32 / sizeof(Word);
  const std::uint32_t number = owner_of(arguments.chunk_owners, blockIdx.x);
  const DictionaryJob& job = arguments.jobs[number];
  const CompressItem& array = arguments.arrays[job.array];
  const Validity validity = job.is_nullable ? array.validity : Validity{};
  const DictionaryMaker<Word> maker(job, number, arguments.space);
  const bool is_filtered = job.stride == 1 && job.most_entries <= SeenWords<Word>::kCount;
  auto& seen = shared_memory<SeenWords<Word>>();
  if (!is_aligned(array.array, job.type)) return;
  if (is_filtered) {
    for (unsigned i = threadIdx.x; i < SeenWords<Word>::kCount; i += kGatherThreads) seen.words[i] = 0;
  }
  sync_block();

  const std::uint32_t first = (blockIdx.x - arguments.chunk_owners.firsts[number]) * kChunkValues;
  const std::uint32_t last = lesser(first + kChunkValues, job.value_count) - 1;
  bool has_zero = false;
  BITFOLD_NO_UNROLL
  for (std::uint32_t at = first + threadIdx.x; at <= last && job.value_count > 0;
       at += kBatch * kGatherThreads) {
    // Places past the end repeat the last, which does no harm.
    const auto place = [&](unsigned i) { return job.place(lesser(at + i * kGatherThreads, last)); };
    Word words[kBatch];
    with_storage<Word>(job.type, [&](auto element) {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kBatch; ++i)
        words[i] = widened<Word>(__ldg(static_cast<const decltype(element)*>(array.array) + place(i)));
    });
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kBatch; ++i) {
      if (BITFOLD_RARELY(validity.bits != nullptr) && !is_valid(validity, place(i))) continue;
      has_zero |= words[i] == 0;
      if (words[i] == 0 || (is_filtered && seen.had(words[i]))) continue;
      if (i == 0 && maker.has_overflowed()) return;
      maker.insert(words[i]);
    }
  }
  if (has_zero) maker.insert(0);
}

struct CodeArguments {
  const DictionaryJob* jobs;
  std::uint32_t blocks_each;
  DictionarySpace space;
  const SegmentJob* table_jobs;
  const std::uint64_t* body_starts;
  TableHandover handover;
};

template <class Word>
__global__ void __launch_bounds__(kSpreadThreads)
    give_codes_by_rank(const __grid_constant__ CodeArguments arguments) {
  const std::uint32_t number = blockIdx.x / arguments.blocks_each;
  const std::uint32_t first = blockIdx.x % arguments.blocks_each * kSpreadThreads + threadIdx.x;
  const DictionaryJob& job = arguments.jobs[number];
  const DictionarySpace& space = arguments.space;
  const std::uint32_t count = job.entry_count(space.tallies[number]);
  const DictionaryMaker<Word> maker(job, number, space);
  for (std::uint32_t rank = first; rank < count; rank += arguments.blocks_each * kSpreadThreads)
    maker.give_code(rank);
  if (first != 0 || arguments.table_jobs == nullptr) return;
  const TableHandover& handover = arguments.handover;
  const std::uint64_t* starts = arguments.body_starts + number;
  handover.jobs[number] = arguments.table_jobs[number];
  handover.jobs[number].cut_table(count);
  handover.items[number] = {space.entries + job.entries_at, handover.bodies + starts[0],
                            starts[1] - starts[0]};
  handover.books[number] = space.book(job, space.tallies[number]);
}

struct PlaceArguments {
  TableHandover handover;
  std::uint32_t blocks_each;
  const SegmentJob* segments;
  const std::uint64_t* segment_starts;
  Items<CompressItem> arrays;
  const Outcome* outcomes;
};

__global__ void __launch_bounds__(kSpreadThreads)
    place_tables(const __grid_constant__ PlaceArguments arguments) {
  const TableHandover& handover = arguments.handover;
  const std::uint32_t number = blockIdx.x / arguments.blocks_each;
  const std::uint32_t first = blockIdx.x % arguments.blocks_each * kSpreadThreads + threadIdx.x;
  const std::uint32_t owner = handover.jobs[number].owner;
  const SegmentJob& job = arguments.segments[owner];
  if (arguments.outcomes[job.array].status != Status::ok) return;
  std::byte* segment =
      static_cast<std::byte*>(arguments.arrays[job.array].frame) +
      (job.position == 0 ? std::uint64_t{4} * job.frame_header_words : arguments.segment_starts[owner]);
  const std::uint64_t bytes = handover.outcomes[number].frame_bytes;
  if (first == 0) begin_table(segment, job, handover.books[number].entry_count, bytes);
  const auto* body = static_cast<const std::uint32_t*>(handover.items[number].frame);
  for (std::size_t i = first; i < bytes / 4; i += std::size_t{arguments.blocks_each} * kSpreadThreads)
    store_u32(segment + table_body_offset(job) + 4 * i, body[i]);
}

Kernel<GatherArguments> gather_kernel(Type type) {
  return {has_wide_words(type) ? gather_values<std::uint64_t> : gather_values<std::uint32_t>, kGatherThreads,
          kSeenBytes};
}

Kernel<CodeArguments> code_kernel(Type type) {
  return {has_wide_words(type) ? give_codes_by_rank<std::uint64_t> : give_codes_by_rank<std::uint32_t>,
          kSpreadThreads, 0};
}

Kernel<PlaceArguments> place_kernel() { return {place_tables, kSpreadThreads, 0}; }

constexpr std::size_t kHandoverBytes =
    sizeof(SegmentJob) + sizeof(CompressItem) + sizeof(CodeBook) + sizeof(Outcome);

}  // namespace

DeviceDictionaries::DeviceDictionaries(const Dictionaries& dictionaries,
                                       std::span<const SegmentJob> table_jobs, Tables& tables)
    : dictionaries_(dictionaries),
      count_(static_cast<std::uint32_t>(dictionaries.jobs().size())),
      jobs_at_(tables.add(dictionaries.jobs())) {
  std::vector<std::uint32_t> first_chunks;
  for (const DictionaryJob& job : dictionaries.jobs()) {
    first_chunks.push_back(chunk_count_);
    chunk_count_ += divide_up(greater(job.value_count, 1U), kChunkValues);
    blocks_each_ = std::clamp(job.most_entries / kSpreadThreads, blocks_each_, kMostBlocksEach);
  }
  std::vector<std::uint64_t> body_starts{0};
  for (const SegmentJob& table : table_jobs) body_starts.push_back(body_bytes_ += max_table_bytes(table));
  first_chunks_at_ = tables.add(first_chunks);
  body_starts_at_ = tables.add(body_starts);
  const Type type = dictionaries.jobs().front().type;
  gather_kernel(type).prepare();
  code_kernel(type).prepare();
  place_kernel().prepare();
}

std::size_t DeviceDictionaries::memory_bytes() const {
  return dictionaries_.space_bytes() + (body_bytes_ > 0 ? kHandoverBytes * count_ + body_bytes_ : 0);
}

void DeviceDictionaries::count(const Tables& tables, Items<CompressItem> arrays, std::byte* memory,
                               Stream stream) const {
  check(cudaMemsetAsync(memory, 0, dictionaries_.zeroed_bytes(), stream));
  gather_kernel(dictionaries_.jobs().front().type)
      .launch(chunk_count_, stream,
              {tables.at<DictionaryJob>(jobs_at_),
               {tables.at<std::uint32_t>(first_chunks_at_), count_},
               arrays,
               dictionaries_.space_in(memory)});
}

TableHandover DeviceDictionaries::give_codes(const Tables& tables, const SegmentJob* table_jobs,
                                             std::byte* memory, Stream stream) const {
  const Type type = dictionaries_.jobs().front().type;
  const auto* jobs = tables.at<DictionaryJob>(jobs_at_);
  DictionarySpace space = dictionaries_.space_in(memory);
  space.keys =
      sort_keys(jobs, count_, space, dictionaries_.key_count(), has_wide_words(type) ? 64 : 32, stream);
  TableHandover handover;
  if (table_jobs != nullptr) {
    handover.jobs = reinterpret_cast<SegmentJob*>(memory + dictionaries_.space_bytes());
    handover.items = reinterpret_cast<CompressItem*>(handover.jobs + count_);
    handover.books = reinterpret_cast<CodeBook*>(handover.items + count_);
    handover.outcomes = reinterpret_cast<Outcome*>(handover.books + count_);
    handover.bodies = reinterpret_cast<std::byte*>(handover.outcomes + count_);
  }
  code_kernel(type).launch(
      std::size_t{count_} * blocks_each_, stream,
      {jobs, blocks_each_, space, table_jobs, tables.at<std::uint64_t>(body_starts_at_), handover});
  return handover;
}

void DeviceDictionaries::place(const TableHandover& handover, const EncodeArguments& encoded,
                               Stream stream) const {
  place_kernel().launch(std::size_t{count_} * blocks_each_, stream,
                        {handover, blocks_each_, encoded.pass.segments, encoded.segment_starts, encoded.items,
                         encoded.outcomes});
}

}  // namespace bitfold::cuda

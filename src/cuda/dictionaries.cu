#include "cuda/dictionaries.hpp"

#include <algorithm>

#include "cuda/code_index.cuh"

namespace bitfold::cuda {
namespace {

constexpr unsigned kGatherThreads = 512;
/// A block meets each distinct value once for the first time, and this many make that rare.
constexpr std::uint32_t kChunkValues = 1 << 18;
constexpr unsigned kSeenBytes = 96 << 10;
constexpr unsigned kSpreadThreads = 256;
constexpr unsigned kMostBlocksEach = 128;

struct GatherArguments {
  const DictionaryJob* jobs;
  Owners chunk_owners;
  Items<CompressItem> arrays;
  DictionarySpace space;
};

template <class Word>
BITFOLD_DEVICE Word word_at(const void* values, Type type, std::uint64_t place) {
  Word word = 0;
  with_storage<Word>(type, [&](auto element) {
    word = widened<Word>(__ldg(static_cast<const decltype(element)*>(values) + place));
  });
  return word;
}

/// The words that a block has met, in shared memory. It never has room for 0.
template <class Word>
struct SeenWords {
  static constexpr unsigned kCount = kSeenBytes / sizeof(Word);
  static constexpr unsigned kHomeWords = 4;
  static constexpr unsigned kMostProbes = 3 * kHomeWords;
  alignas(16) Word words[kCount];
  std::uint32_t count;

  BITFOLD_DEVICE static unsigned home_of(Word word) {
    return kHomeWords * multiply_high(scatter(word), kCount / kHomeWords);
  }

  /// True for nearly all that it has, with no branch.
  BITFOLD_DEVICE bool has_at_home(Word word) const {
    const auto* pairs = reinterpret_cast<const std::uint64_t*>(words + home_of(word));
    std::uint64_t home[kHomeWords * sizeof(Word) / 8];
    BITFOLD_UNROLL
    for (unsigned i = 0; i < std::size(home); i += 2) peek_shared(pairs + i, home[i], home[i + 1]);
    bool is_there = false;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kHomeWords; ++i)
      is_there =
          either(is_there, static_cast<Word>(home[i * sizeof(Word) / 8] >> i * kBitsOf<Word> % 64) == word);
    return is_there;
  }

  /// False if there is no room near its place.
  BITFOLD_DEVICE bool add(Word word) {
    unsigned i = home_of(word);
    BITFOLD_NO_UNROLL
    for (unsigned probes = 0; probes < kMostProbes; ++probes, i = (i + 1) % kCount) {
      const Word seen = claim_atomically(words[i], word);
      if (seen == 0) add_atomically(count, 1);
      if (seen == word || seen == 0) return true;
    }
    return false;
  }
};

/// Threads take a batch of values each. A quick look drops those that are known, and the rest are loaded
/// again. What the block has room for waits until its end, since each trip to the hash table takes a
/// microsecond.
template <class Word>
__global__ void __launch_bounds__(kGatherThreads, 2)
    gather_values(const __grid_constant__ GatherArguments arguments) {
  constexpr unsigned kBatch = 64 / sizeof(Word);
  constexpr unsigned kFlushWords = kSeenBytes / sizeof(std::uint64_t) / kGatherThreads;
  const std::uint32_t number = owner_of(arguments.chunk_owners, blockIdx.x);
  const DictionaryJob job = arguments.jobs[number];
  const CompressItem& array = arguments.arrays[job.array];
  const void* values = array.array;
  const Validity validity = job.is_nullable ? array.validity : Validity{};
  const DictionaryMaker<Word> maker(job, number, arguments.space);
  const bool is_filtered = job.stride == 1 && job.most_entries <= 2 * SeenWords<Word>::kCount;
  auto& seen = shared_memory<SeenWords<Word>>();
  if (!is_aligned(values, job.type) || any_in_block(threadIdx.x == 0 && maker.has_overflowed())) return;
  if (is_filtered) {
    for (unsigned i = threadIdx.x; i < SeenWords<Word>::kCount; i += kGatherThreads) seen.words[i] = 0;
    if (threadIdx.x == 0) seen.count = 0;
  }
  sync_block();

  const std::uint32_t first = (blockIdx.x - arguments.chunk_owners.firsts[number]) * kChunkValues;
  const std::uint32_t end = lesser(first + kChunkValues, job.value_count);
  bool has_zero = false;
  std::uint32_t unknown = 0;  // Stays above 0 only where there are too many.
  BITFOLD_NO_UNROLL
  for (std::uint32_t start = first; start < end && Warp::vote(unknown != 0) == 0;
       start += kBatch * kGatherThreads) {
    const std::uint32_t at = start + threadIdx.x;
    unknown = low_ones(lesser(divide_up(greater(end, at) - at, kGatherThreads), kBatch));
    if (is_filtered && end - start >= kBatch * kGatherThreads) {
      Word words[kBatch];
      with_storage<Word>(job.type, [&](auto element) {
        const auto* batch = static_cast<const decltype(element)*>(values) + job.first_value + at;
        BITFOLD_UNROLL
        for (unsigned i = 0; i < kBatch; ++i) words[i] = widened<Word>(__ldg(batch + i * kGatherThreads));
      });
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kBatch; ++i) {
        const bool is_at_home = seen.has_at_home(words[i]);
        unknown &= ~(std::uint32_t{words[i] == 0 ? has_zero : is_at_home} << i);
      }
    }
    if (unknown != 0 && is_filtered && load_atomically(seen.count) > job.most_entries) continue;
    for (bool is_first = true; unknown != 0; unknown &= unknown - 1) {
      const std::uint64_t place = job.place(at + lowest_one(unknown) * kGatherThreads);
      if (!is_valid(validity, place)) continue;
      const Word word = word_at<Word>(values, job.type, place);
      has_zero |= word == 0;
      if (word != 0 && is_filtered && seen.add(word)) continue;
      if (is_first && maker.has_overflowed()) break;
      is_first = false;
      maker.insert(word);
    }
  }
  if (any_in_block(unknown != 0)) {
    if (threadIdx.x == 0) maker.give_up();
    return;
  }
  if (!is_filtered || maker.has_overflowed()) return;
  BITFOLD_NO_UNROLL
  for (unsigned part = threadIdx.x; part < SeenWords<Word>::kCount; part += kFlushWords * kGatherThreads) {
    std::uint32_t taken = 0;
    for (unsigned i = 0; i < kFlushWords; ++i)
      taken |= std::uint32_t{seen.words[part + i * kGatherThreads] != 0} << i;
    for (; taken != 0; taken &= taken - 1)
      maker.insert(seen.words[part + lowest_one(taken) * kGatherThreads]);
  }
}

/// Each table has room for its body and then, if it is small, for its index.
BITFOLD_FN unsigned index_room(const SegmentJob& table) {
  return is_small_table(table) ? index_bytes(index_bucket_count(table)) + sizeof(uint4) : 0;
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
                            starts[1] - starts[0] - index_room(arguments.table_jobs[number])};
  handover.books[number] = space.book(job, space.tallies[number]);
}

struct IndexArguments {
  const SegmentJob* table_jobs;
  TableHandover handover;
};

template <class Word>
__global__ void __launch_bounds__(kIndexThreads)
    index_entries(const __grid_constant__ IndexArguments arguments) {
  const SegmentJob& table = arguments.table_jobs[blockIdx.x];
  const CompressItem& item = arguments.handover.items[blockIdx.x];
  std::byte* room = static_cast<std::byte*>(item.frame) + item.capacity_bytes;
  const CodeIndex index{room + reinterpret_cast<std::uintptr_t>(room) % sizeof(uint4),
                        index_bucket_count(table)};
  const bool is_built =
      is_small_table(table) &&
      build_index(index, arguments.handover.books[blockIdx.x].entry_count,
                  [&](std::uint32_t code) { return scatter(word_at<Word>(item.array, table.type, code)); });
  if (threadIdx.x == 0)
    arguments.handover.indexes[blockIdx.x] = {index.data, is_built ? index.bucket_count : 0};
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
          sizeof(SeenWords<std::uint64_t>)};
}

Kernel<CodeArguments> code_kernel(Type type) {
  return {has_wide_words(type) ? give_codes_by_rank<std::uint64_t> : give_codes_by_rank<std::uint32_t>,
          kSpreadThreads, 0};
}

Kernel<IndexArguments> index_kernel(Type type) {
  return {has_wide_words(type) ? index_entries<std::uint64_t> : index_entries<std::uint32_t>, kIndexThreads,
          sizeof(IndexWorkshop)};
}

Kernel<PlaceArguments> place_kernel() { return {place_tables, kSpreadThreads, 0}; }

constexpr std::size_t kHandoverBytes =
    sizeof(SegmentJob) + sizeof(CompressItem) + sizeof(CodeBook) + sizeof(StoredIndex) + sizeof(Outcome);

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
  for (const SegmentJob& table : table_jobs)
    body_starts.push_back(body_bytes_ += max_table_bytes(table) + index_room(table));
  first_chunks_at_ = tables.add(first_chunks);
  body_starts_at_ = tables.add(body_starts);
  const Type type = dictionaries.jobs().front().type;
  gather_kernel(type).prepare();
  code_kernel(type).prepare();
  if (table_jobs.empty()) return;
  index_kernel(type).prepare();
  place_kernel().prepare();
}

std::size_t DeviceDictionaries::memory_bytes() const {
  return dictionaries_.space_bytes() + (body_bytes_ > 0 ? kHandoverBytes * count_ + body_bytes_ : 0);
}

void DeviceDictionaries::gather(const Tables& tables, Items<CompressItem> arrays, std::byte* memory,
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
    handover.indexes = reinterpret_cast<StoredIndex*>(handover.books + count_);
    handover.outcomes = reinterpret_cast<Outcome*>(handover.indexes + count_);
    handover.bodies = reinterpret_cast<std::byte*>(handover.outcomes + count_);
  }
  code_kernel(type).launch(
      std::size_t{count_} * blocks_each_, stream,
      {jobs, blocks_each_, space, table_jobs, tables.at<std::uint64_t>(body_starts_at_), handover});
  return handover;
}

void DeviceDictionaries::index(const SegmentJob* table_jobs, const TableHandover& handover,
                               Stream stream) const {
  index_kernel(dictionaries_.jobs().front().type).launch(count_, stream, {table_jobs, handover});
}

void DeviceDictionaries::place(const TableHandover& handover, const EncodeArguments& encoded,
                               Stream stream) const {
  place_kernel().launch(std::size_t{count_} * blocks_each_, stream,
                        {handover, blocks_each_, encoded.pass.segments, encoded.segment_starts, encoded.items,
                         encoded.outcomes});
}

}  // namespace bitfold::cuda

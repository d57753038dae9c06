#include "cpu/visits.hpp"

#include "cpu/float_environment.hpp"
#include "cpu/lookahead.hpp"
#include "cpu/memory.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/visits.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/compiled_stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace {

/// view/sieve.hpp has the contract.
template <class WordType>
class TileReader {
 public:
  using Word = WordType;
  using Pipeline = CompiledStages;
  using Warp = HostWarp;

  explicit TileReader(const TileIndex& index) : index_(index), precision_{.step = index.step} {}

  [[nodiscard]] const TileIndex& index() const { return index_; }
  [[nodiscard]] Type type() const { return index_.type; }
  [[nodiscard]] TileSpot spot(std::uint32_t tile) const { return index_.spot<Pipeline>(tile); }

  /// Short lists, and indices that are grouped, ask for one tile many times in a row.
  HWY_NOINLINE HWY_FLATTEN const Reading<Warp>& read(const TileSpot& spot, Form form = {}) {
    const std::uint64_t name = std::uint64_t{spot.segment_number} << 32 | spot.first_value;
    if (name == last_name_) return reading_;
    last_name_ = form.keeps_codes || form.keeps_runs || form.keeps_reference ? kNoTile : name;
    const std::size_t size = std::size_t{4} * spot.entry.word_count();
    prefetch(spot.record, kAheadBytes, size);
    // Stages only read a record, but may read past it.
    auto* record = reinterpret_cast<std::uint32_t*>(const_cast<std::byte*>(spot.record));
    if (!is_word_aligned(spot.record) || spot.is_near_end) {
      copy_.fill(0);
      record = static_cast<std::uint32_t*>(std::memcpy(copy_.data(), spot.record, size));
    }
    // In place, since a copy of it takes a tenth as long as a light tile does.
    return *new (&reading_)
        Reading<Warp>(decode_spot<Pipeline>(tile_, index_.type, precision_, spot, form, record));
  }

  Word at(unsigned row, unsigned lane) { return tile_.at(row, lane); }
  const Word* words() { return &tile_.at(0, 0); }

 private:
  static constexpr std::uint64_t kNoTile = ~std::uint64_t{0};
  static constexpr std::size_t kAheadBytes = 4096;

  const TileIndex& index_;
  Precision precision_;
  std::uint64_t last_name_ = kNoTile;
  Reading<Warp> reading_{};
  SimdTile<Word> tile_;
  alignas(64) RecordBuffer copy_;
};

struct OneThread {
  static constexpr unsigned warp = 0, warp_count = 1, thread = 0, thread_count = 1;  // NOLINT(*-naming)

  static void sync() {}
  static bool any(bool mine) { return mine; }
  static bool any_in_warp(bool mine) { return mine; }
  static std::uint32_t warp_total(std::uint32_t mine) { return mine; }
  static std::uint32_t add(std::uint32_t& word, std::uint32_t amount) {
    return std::exchange(word, word + amount);
  }
  template <class Word>
  static Word claim(Word& word, Word value) {
    return std::exchange(word, word == 0 ? value : word);
  }
};

template <class Word, class Task>
HWY_NOINLINE HWY_FLATTEN view::Totals visit(const TileIndex& index, const Task task, Interval items) {
  TileReader<Word> reader(index);
  view::Tally<Word, HostWarp> tally;
  view::run_items(task, reader, {items.begin, items.end, 1}, tally);
  return tally.totals();
}

template <class Chore>
HWY_NOINLINE HWY_FLATTEN void each_item(const Chore chore, Interval items) {
  for (std::uint64_t item = items.begin; item < items.end; ++item) {
    if constexpr (std::is_invocable_v<Chore, std::uint64_t>) {
      chore(item);
    } else {
      chore.template run<HostWarp>(item);
    }
  }
}

/// With it, a window takes a hundred ids of each list, or all that there are.
std::uint32_t table_bytes_for(const lists::Search& search, std::uint64_t query) {
  constexpr std::uint64_t kMostBytes = 256 << 20;
  constexpr std::uint64_t kBytesPerId = 32;
  std::uint64_t bytes = 0;
  for (std::uint64_t i = search.query_starts[query]; i < search.query_starts[query + 1]; ++i)
    bytes += lesser<std::uint64_t>(lists::kTableBytes / kLanes,
                                   kBytesPerId * (search.terms[i].end - search.terms[i].begin));
  return static_cast<std::uint32_t>(
      std::bit_ceil(std::clamp<std::uint64_t>(bytes, lists::kTableBytes, kMostBytes)));
}

template <class Word>
HWY_NOINLINE HWY_FLATTEN void answer(const TileIndex& index, const lists::Search& search, Interval queries) {
  TileReader<Word> reader(index);
  const OneThread team;
  for (std::uint64_t query = queries.begin; query < queries.end; ++query) {
    const std::uint32_t table_bytes = table_bytes_for(search, query);
    const Block memory =
        allocate(sizeof(lists::Board) + search.shortlist_bytes<Word>() + table_bytes + lists::kSpareBytes);
    lists::Searcher(search, query, reader, team, *reinterpret_cast<lists::Board*>(memory.get()), table_bytes)
        .run();
  }
}

template <class Word>
HWY_NOINLINE HWY_FLATTEN ReadTile copy_tile(const TileIndex& index, std::uint32_t number, void* values) {
  using Set = Masks<Footprint<HostWarp>>;
  TileReader<Word> reader(index);
  const TileSpot spot = reader.spot(number);
  const Reading<HostWarp>& reading = reader.read(spot);
  with_unsigned_storage<Word>(index.type, [&]<class Element>(Element) HWY_ATTR {
    std::array<Element, kTileValues> elements;
    std::ranges::transform(reader.words(), reader.words() + kTileValues, elements.begin(),
                           [](Word word) { return static_cast<Element>(word); });
    std::memcpy(values, elements.data(), sizeof elements);
  });
  return {Set::transposed(Set::without(Footprint<HostWarp>(spot).inside(), reading.nulls)), reading.faults};
}

}  // namespace

void run_chore(const view::Chore& chore, Interval items) {
  const DefaultFloatEnvironment environment;
  std::visit([&](const auto& which) { each_item(which, items); }, chore);
}

view::Totals run_task(const TileIndex& index, const view::Task& task, Interval items) {
  const DefaultFloatEnvironment environment;
  return std::visit(
      [&](const auto& which) {
        return has_wide_words(index.type) ? visit<std::uint64_t>(index, which, items)
                                          : visit<std::uint32_t>(index, which, items);
      },
      task);
}

void run_queries(const TileIndex& index, const lists::Search& search, Interval queries) {
  has_wide_words(index.type) ? answer<std::uint64_t>(index, search, queries)
                             : answer<std::uint32_t>(index, search, queries);
}

ReadTile read_tile(const TileIndex& index, std::uint32_t number, void* values) {
  const DefaultFloatEnvironment environment;
  return has_wide_words(index.type) ? copy_tile<std::uint64_t>(index, number, values)
                                    : copy_tile<std::uint32_t>(index, number, values);
}

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitfold::cpu {

HWY_EXPORT(run_chore);
HWY_EXPORT(run_task);
HWY_EXPORT(run_queries);
HWY_EXPORT(read_tile);

void run_chore(const view::Chore& chore, Interval items) { HWY_DYNAMIC_DISPATCH(run_chore)(chore, items); }

view::Totals run_task(const TileIndex& index, const view::Task& task, Interval items) {
  return HWY_DYNAMIC_DISPATCH(run_task)(index, task, items);
}

void run_queries(const TileIndex& index, const lists::Search& search, Interval queries) {
  HWY_DYNAMIC_DISPATCH(run_queries)(index, search, queries);
}

ReadTile read_tile(const TileIndex& index, std::uint32_t number, void* values) {
  return HWY_DYNAMIC_DISPATCH(read_tile)(index, number, values);
}

}  // namespace bitfold::cpu
#endif

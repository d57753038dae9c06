#include "plan/dictionary_chooser.hpp"

#include <algorithm>
#include <bit>

#include "plan/contest.hpp"

namespace bitfold {
namespace {

/// A segment for which a dictionary is still in question.
struct Prospect {
  const SegmentData* data;
  Verdict* verdict;
  std::uint32_t capacity = 0;
  std::uint32_t most_capacity = kMaxDictionaryEntries;
  CodeBook book{};
  const std::byte* entries = nullptr;

  [[nodiscard]] const Segment& segment() const { return data->segment; }
  [[nodiscard]] const std::optional<DictionaryRequest>& request() const {
    return data->recipe->request.dictionary;
  }
};

/// Any dictionary takes about three times as long to encode, and a large one as much again to decode.
bool pays(std::uint64_t bytes, std::uint64_t entry_count, const Verdict& without) {
  return entry_count <= kSmallDictionaryEntries ? 5 * bytes < 4 * without.expected_bytes
                                                : 3 * bytes < without.expected_bytes;
}

bool might_pay(const Prospect& prospect, std::uint64_t entry_count) {
  const Segment& segment = prospect.segment();
  const std::uint64_t bytes = std::uint64_t{segment.value_count} * bit_length(entry_count - 1) / 8 +
                              entry_count * type_bytes(segment.type) / 2;
  return prospect.request() || pays(bytes, entry_count, *prospect.verdict);
}

std::vector<Prospect> find_prospects(std::span<const SegmentData> segments, std::vector<Verdict>& verdicts) {
  // With fewer, the runs and neighbours that other pipelines use do as well.
  constexpr std::uint32_t kLeastEntries = 4;
  std::vector<Prospect> prospects;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    Prospect prospect{&segments[i], &verdicts[i]};
    const Recipe& recipe = *segments[i].recipe;
    const auto& request = prospect.request();
    const bool is_open = !recipe.request.stages && recipe.header.bound.kind == Bound::Kind::lossless &&
                         plain_layout(prospect.segment(), recipe.request).shape.is_line() &&
                         prospect.segment().value_count >= kTileValues;
    if (prospect.segment().value_count == 0 || (!request && !(is_open && might_pay(prospect, kLeastEntries))))
      continue;
    if (request && request->capacity) {
      prospect.capacity = prospect.most_capacity = *request->capacity;
    } else if (request && request->values &&
               any_stage(*request->values, [](const StageInfo& stage) { return !stage.decodes_points; })) {
      prospect.most_capacity = kSmallDictionaryEntries;
    }
    prospects.push_back(prospect);
  }
  return prospects;
}

/// Makes dictionaries for prospects of either word size, and keeps the memory that they lie in.
class Workshop {
 public:
  struct Order {
    Prospect* prospect;
    std::uint32_t most_entries;
    std::uint32_t stride = 1;
  };

  explicit Workshop(Executor& executor) : executor_(executor) {}

  /// Sets each prospect's `book` and `entries`.
  void make(std::span<const Order> orders, bool gives_codes) {
    for (const bool is_wide : {false, true}) {
      Dictionaries dictionaries;
      std::vector<CompressItem> arrays;
      std::vector<Prospect*> prospects;
      for (const auto [prospect, most_entries, stride] : orders) {
        if (has_wide_words(prospect->segment().type) != is_wide) continue;
        Segment alone = prospect->segment();
        alone.first_value = 0;
        dictionaries.add(static_cast<std::uint32_t>(arrays.size()), alone, most_entries, stride);
        arrays.push_back({prospect->data->values, nullptr, 0, prospect->data->intake.validity});
        prospects.push_back(prospect);
      }
      if (prospects.empty()) continue;
      std::byte* memory = memories_.emplace_back(executor_.scratch(dictionaries.space_bytes())).get();
      const std::vector<Tally> tallies =
          executor_.make_dictionaries(dictionaries, arrays, memory, gives_codes);
      const DictionarySpace space = dictionaries.space_in(memory);
      for (std::size_t i = 0; i < prospects.size(); ++i) {
        prospects[i]->book = space.book(dictionaries.jobs()[i], tallies[i]);
        prospects[i]->entries = space.entries + dictionaries.jobs()[i].entries_at;
      }
    }
  }

 private:
  Executor& executor_;
  std::vector<std::shared_ptr<std::byte>> memories_;
};

/// Among n values drawn from d distinct ones, about n^2 / 2d repeat an earlier one, so long as most do not.
std::uint64_t guess_entries(std::uint64_t sampled, std::uint64_t distinct) {
  return 2 * distinct <= sampled ? std::max<std::uint64_t>(distinct, 1)
                                 : sampled * sampled / (2 * (sampled - distinct) + 1);
}

void guess_capacities(std::vector<Prospect>& prospects, Executor& executor) {
  std::vector<Workshop::Order> orders;
  for (Prospect& prospect : prospects) {
    const std::uint32_t count = prospect.segment().value_count;
    const std::uint32_t stride = std::max(count / std::clamp(count / 128, 512U, 4096U), 1U);
    if (prospect.capacity == 0) orders.push_back({&prospect, count / stride, stride});
  }
  Workshop(executor).make(orders, false);
  for (const auto [prospect, sampled, stride] : orders) {
    const std::uint64_t guess = guess_entries(sampled, prospect->book.entry_count);
    if (!might_pay(*prospect, guess)) continue;
    prospect->capacity = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        {std::bit_ceil(4 * guess), std::bit_ceil(prospect->segment().value_count), prospect->most_capacity}));
  }
  std::erase_if(prospects, [](const Prospect& prospect) { return prospect.capacity == 0; });
}

/// Rare values make the guess too low, so a dictionary that overflows is tried again with more room.
void make_dictionaries(std::vector<Prospect>& prospects, Workshop& workshop) {
  constexpr std::uint32_t kGrowth = 16;
  std::vector<Workshop::Order> orders;
  const auto most_entries = [](const Prospect& prospect, std::uint32_t capacity) {
    const TileLayout layout = plain_layout(prospect.segment(), prospect.data->recipe->request);
    return most_dictionary_entries({layout, {}, {capacity, {}}}, prospect.segment());
  };
  for (Prospect& prospect : prospects)
    orders.push_back({&prospect, most_entries(prospect, prospect.capacity)});
  while (!orders.empty()) {
    workshop.make(orders, true);
    std::erase_if(orders, [&](const Workshop::Order& order) {
      const Prospect& prospect = *order.prospect;
      return prospect.book.entry_count > 0 || order.most_entries < prospect.capacity ||
             prospect.capacity == prospect.most_capacity || !might_pay(prospect, prospect.capacity + 1);
    });
    for (auto& [prospect, most, stride] : orders) {
      prospect->capacity = std::min(prospect->capacity * kGrowth, prospect->most_capacity);
      most = most_entries(*prospect, prospect->capacity);
    }
  }
  std::erase_if(prospects, [](const Prospect& prospect) {
    return !prospect.request() &&
           (prospect.book.entry_count == 0 || !might_pay(prospect, prospect.book.entry_count));
  });
}

/// Leaves a plan some room for other data, but keeps a small dictionary small.
std::uint32_t final_capacity(const Prospect& prospect) {
  constexpr std::uint32_t kLeastCapacity = 16;
  const std::uint32_t count = prospect.book.entry_count;
  if (prospect.request() && prospect.request()->capacity) return *prospect.request()->capacity;
  return std::clamp(std::bit_ceil(count + count / 2), kLeastCapacity,
                    count <= kSmallDictionaryEntries ? kSmallDictionaryEntries : kMaxDictionaryEntries);
}

}  // namespace

void consider_dictionaries(std::span<const SegmentData> segments, std::vector<Verdict>& verdicts,
                           Executor& executor) {
  std::vector<Prospect> prospects = find_prospects(segments, verdicts);
  guess_capacities(prospects, executor);
  Workshop workshop(executor);
  make_dictionaries(prospects, workshop);

  // Each has two contests: for its codes, and for its values.
  const Recipe lossless;
  std::vector<SegmentData> parts;
  std::vector<Roster> rosters;
  for (const Prospect& prospect : prospects) {
    const auto& stages = prospect.data->recipe->request.stages;
    parts.emplace_back(*prospect.data).intake.book = prospect.book;
    rosters.push_back(stages ? roster_of(*stages, true) : code_roster());
    const Type type = prospect.segment().type;
    parts.push_back({prospect.entries, Segment::line(type, prospect.book.entry_count), &lossless});
    const bool is_given = prospect.request() && prospect.request()->values;
    rosters.push_back(is_given ? roster_of(*prospect.request()->values, true)
                               : entry_roster(type, final_capacity(prospect)));
  }
  std::vector<Program> untried;
  for (std::size_t i = 1; i < parts.size(); i += 2) {
    untried.push_back(programs_of(rosters[i].front().stages).front());
    if (parts[i].segment.value_count == 0) rosters[i].clear();
  }
  const std::vector<Race> races = run_contest(parts, std::move(rosters), executor);

  for (std::size_t i = 0; i < prospects.size(); ++i) {
    const Prospect& prospect = prospects[i];
    const Entrant& codes = races[2 * i].front();
    const Race& values = races[2 * i + 1];
    const std::uint32_t entry_count = prospect.book.entry_count;
    const std::uint64_t bytes = (codes.bytes_per_tile() * prospect.segment().value_count +
                                 (values.empty() ? 0 : values.front().bytes_per_tile() * entry_count)) /
                                kTileValues;
    if (!prospect.request() && !pays(bytes, entry_count, *prospect.verdict)) continue;
    *prospect.verdict = {
        {codes.choice.layout,
         codes.choice.program,
         {final_capacity(prospect), values.empty() ? untried[i] : values.front().choice.program}},
        bytes};
  }
}

}  // namespace bitfold

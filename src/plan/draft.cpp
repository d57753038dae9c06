#include "plan/draft.hpp"

namespace bitfold {

Drafts::Drafts(std::span<const Order> orders, Executor& executor) : executor_(&executor) {
  std::vector<CompressItem> arrays;
  for (const auto [data, most_entries, stride] : orders) {
    const bool is_wide = has_wide_words(data->segment.type);
    Dictionaries& dictionaries = sets_[is_wide].dictionaries;
    places_.push_back({is_wide, dictionaries.jobs().size()});
    dictionaries.add(static_cast<std::uint32_t>(arrays.size()), 0, data->segment, most_entries, stride);
    arrays.push_back({data->values, nullptr, 0, data->intake.validity});
  }
  for (Set& set : sets_) {
    if (set.dictionaries.jobs().empty()) continue;
    set.memory = executor.scratch(set.dictionaries.space_bytes());
    executor.gather_values(set.dictionaries, arrays, set.memory.get());
  }
}

std::vector<CodeBook> Drafts::books() {
  std::array<std::vector<Tally>, 2> tallies;
  for (const bool is_wide : {false, true}) {
    const Set& set = sets_[is_wide];
    tallies[is_wide].resize(set.dictionaries.jobs().size());
    if (set.memory)
      executor_->copy(tallies[is_wide].data(), set.space().tallies, sizeof(Tally) * tallies[is_wide].size());
  }
  std::vector<CodeBook> books;
  for (const auto [is_wide, number] : places_) {
    const Set& set = sets_[is_wide];
    books.push_back(set.space().book(set.dictionaries.jobs()[number], tallies[is_wide][number]));
  }
  return books;
}

void Drafts::give_codes() {
  for (const Set& set : sets_) {
    if (set.memory) executor_->give_codes(set.dictionaries, set.memory.get());
  }
}

const std::byte* Drafts::entries(std::size_t order) const {
  const Set& set = sets_[places_[order].is_wide];
  return set.space().entries + set.dictionaries.jobs()[places_[order].number].entries_at;
}

}  // namespace bitfold

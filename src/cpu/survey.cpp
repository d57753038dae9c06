#include "cpu/survey.hpp"

#include "cpu/schedule.hpp"

namespace bitfold::cpu {
namespace {

constexpr std::uint32_t kTaskValues = 1 << 18;

template <class Word>
void gather_part(const DictionaryJob& job, const DictionaryMaker<Word>& maker, const CompressItem& array,
                 std::uint32_t first) {
  constexpr std::uint32_t kValuesBetweenLooks = 1024;
  with_storage<Word>(job.type, [&]<class Element>(Element) {
    const auto* values = static_cast<const Element*>(array.array);
    const Validity validity = job.is_nullable ? array.validity : Validity{};
    const std::uint32_t end = std::min(first + kTaskValues, job.value_count);
    for (std::uint32_t i = first; i < end; ++i) {
      if (i % kValuesBetweenLooks == 0 && maker.has_overflowed()) return;
      const std::uint64_t place = job.place(i);
      if (is_valid(validity, place)) maker.insert(widened<Word>(values[place]));
    }
  });
}

template <class F>
void with_maker(const Dictionaries& dictionaries, std::size_t number, std::byte* memory, F f) {
  const DictionaryJob& job = dictionaries.jobs()[number];
  const auto run = [&]<class Word>(Word) {
    f(job, DictionaryMaker<Word>(job, static_cast<std::uint32_t>(number), dictionaries.space_in(memory)));
  };
  has_wide_words(job.type) ? run(std::uint64_t{}) : run(std::uint32_t{});
}

/// Looking a value up takes about as long as coding eight.
unsigned threads_to_look_up(std::uint64_t value_count, unsigned threads) {
  return threads_for(value_count / kTileValues, threads);
}

}  // namespace

std::vector<Extremes> find_extremes(std::span<const Scan> scans, unsigned threads) {
  std::vector<std::pair<std::size_t, Scan>> tasks;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    bytes += scans[i].value_count * type_bytes(scans[i].type);
    for (std::uint64_t first = 0; first < scans[i].value_count; first += kTaskValues) {
      Scan& part = tasks.emplace_back(i, scans[i]).second;
      part.values = static_cast<const std::byte*>(part.values) + first * type_bytes(part.type);
      part.value_count = std::min<std::uint64_t>(kTaskValues, part.value_count - first);
    }
  }
  std::vector<Extremes> all(scans.size());
  std::mutex mutex;
  Crew().run(tasks.size(), threads_for(bytes >> kPageBytesLog2, threads), [&](std::size_t task, unsigned) {
    const Extremes part = extremes(tasks[task].second);
    const std::scoped_lock lock(mutex);
    all[tasks[task].first].merge(part);
  });
  return all;
}

void gather_values(const Dictionaries& dictionaries, Items<CompressItem> arrays, std::byte* memory,
                   unsigned threads) {
  std::fill_n(memory, dictionaries.zeroed_bytes(), std::byte{0});
  std::vector<std::pair<std::size_t, std::uint32_t>> tasks;
  std::uint64_t value_count = 0;
  for (std::size_t number = 0; number < dictionaries.jobs().size(); ++number) {
    const DictionaryJob& job = dictionaries.jobs()[number];
    if (!is_aligned(arrays[job.array].array, job.type)) continue;
    value_count += job.value_count;
    for (std::uint32_t first = 0; first < job.value_count; first += kTaskValues)
      tasks.emplace_back(number, first);
  }
  Crew().run(tasks.size(), threads_to_look_up(value_count, threads), [&](std::size_t task, unsigned) {
    with_maker(dictionaries, tasks[task].first, memory, [&](const DictionaryJob& job, const auto& maker) {
      gather_part(job, maker, arrays[job.array], tasks[task].second);
    });
  });
}

void give_codes(const Dictionaries& dictionaries, std::byte* memory, unsigned threads) {
  const DictionarySpace space = dictionaries.space_in(memory);
  Crew().run(dictionaries.jobs().size(), threads_to_look_up(dictionaries.key_count(), threads),
             [&](std::size_t number, unsigned) {
               with_maker(dictionaries, number, memory, [&](const DictionaryJob& job, const auto& maker) {
                 const std::uint32_t count = job.entry_count(space.tallies[number]);
                 std::ranges::sort(std::span(space.keys + job.first_key, count));
                 for (std::uint32_t rank = 0; rank < count; ++rank) maker.give_code(rank);
               });
             });
}

}  // namespace bitfold::cpu

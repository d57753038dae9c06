#include "cpu/survey.hpp"

#include "cpu/schedule.hpp"

namespace bitfold::cpu {
namespace {

constexpr std::uint32_t kTaskValues = 1 << 18;

template <class Word>
void gather_values(const DictionaryJob& job, const DictionaryMaker<Word>& maker, const CompressItem& array,
                   std::uint32_t first) {
  constexpr std::uint32_t kValuesBetweenLooks = 1024;
  with_storage<Word>(job.type, [&]<class Element>(Element) {
    const auto* values = static_cast<const Element*>(array.array);
    const Validity validity = job.is_nullable ? array.validity : Validity{};
    for (std::uint32_t i = first; i < std::min(first + kTaskValues, job.value_count); ++i) {
      if (i % kValuesBetweenLooks == 0 && maker.has_overflowed()) return;
      const std::uint64_t place = job.place(i);
      if (is_valid(validity, place)) maker.insert(widened<Word>(values[place]));
    }
  });
}

template <class Word>
void make_all(std::span<const DictionaryJob> jobs, Items<CompressItem> arrays, const DictionarySpace& space,
              bool gives_codes, unsigned threads) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> tasks;
  std::size_t value_count = 0;
  for (std::uint32_t number = 0; number < jobs.size(); ++number) {
    const DictionaryJob& job = jobs[number];
    if (!is_aligned(arrays[job.array].array, job.type)) continue;
    value_count += job.value_count;
    for (std::uint32_t first = 0; first < job.value_count; first += kTaskValues)
      tasks.emplace_back(number, first);
  }
  threads = threads_for(value_count * sizeof(Word) >> kPageBytesLog2, threads);
  Crew().run(tasks.size(), threads, [&](std::size_t task, unsigned) {
    const auto [number, first] = tasks[task];
    gather_values<Word>(jobs[number], {jobs[number], number, space}, arrays[jobs[number].array], first);
  });
  if (!gives_codes) return;
  Crew().run(jobs.size(), threads, [&](std::size_t number, unsigned) {
    const DictionaryJob& job = jobs[number];
    const std::uint32_t count = job.entry_count(space.tallies[number]);
    std::ranges::sort(std::span(space.keys + job.first_key, count));
    const DictionaryMaker<Word> maker(job, static_cast<std::uint32_t>(number), space);
    for (std::uint32_t rank = 0; rank < count; ++rank) maker.give_code(rank);
  });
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

DictionarySpace make_dictionaries(const Dictionaries& dictionaries, Items<CompressItem> arrays,
                                  std::byte* memory, bool gives_codes, unsigned threads) {
  std::fill_n(memory, dictionaries.zeroed_bytes(), std::byte{0});
  const DictionarySpace space = dictionaries.space_in(memory);
  const auto make =
      has_wide_words(dictionaries.jobs().front().type) ? make_all<std::uint64_t> : make_all<std::uint32_t>;
  make(dictionaries.jobs(), arrays, space, gives_codes, threads);
  return space;
}

}  // namespace bitfold::cpu

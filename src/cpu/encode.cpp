#include "cpu/coding.hpp"
#include "cpu/float_environment.hpp"
#include "cpu/memory.hpp"
#include "cpu/survey.hpp"

namespace bitfold::cpu {
namespace {

/// The dictionaries of a pass, with their tables coded.
struct CodedTables {
  Block memory;
  std::vector<CodeBook> books;
  std::vector<CompressItem> bodies;
  std::vector<Outcome> outcomes;

  [[nodiscard]] std::uint64_t bytes_of(const SegmentJob& job) const {
    return job.has_table() ? std::uint64_t{4} * table_words(outcomes[job.table]) : 0;
  }
};

CodedTables code_tables(const Pass& pass, Items<CompressItem> items, unsigned threads) {
  if (pass.tables.segments.empty()) return {};
  std::size_t bytes = pass.dictionaries.space_bytes();
  for (const SegmentJob& table : pass.tables.segments) bytes += max_table_bytes(table);
  CodedTables coded{allocate(bytes), {}, {}, std::vector<Outcome>(pass.tables.segments.size())};
  gather_values(pass.dictionaries, items, coded.memory.get(), threads);
  give_codes(pass.dictionaries, coded.memory.get(), threads);
  const DictionarySpace space = pass.dictionaries.space_in(coded.memory.get());
  Work work;
  work.arrays.resize(coded.outcomes.size());
  std::byte* next = coded.memory.get() + pass.dictionaries.space_bytes();
  for (SegmentJob table : pass.tables.segments) {
    const DictionaryJob& job = pass.dictionaries.jobs()[table.array];
    coded.books.push_back(space.book(job, space.tallies[table.array]));
    next +=
        coded.bodies.emplace_back(CompressItem{space.entries + job.entries_at, next, max_table_bytes(table)})
            .capacity_bytes;
    table.cut_table(coded.books.back().entry_count);
    work.passes[has_wide_words(table.type)].add(table);
  }
  encode(work, {coded.bodies.data()}, coded.outcomes.data(), threads);
  return coded;
}

std::vector<Precision> precisions_of(const Work& work, Items<CompressItem> items, unsigned threads) {
  std::vector<Precision> precisions;
  for (const ArrayJob& array : work.arrays) {
    const void* values = items[static_cast<std::uint32_t>(precisions.size())].array;
    precisions.push_back(array.precision);
    if (array.range_fraction == 0 || !is_aligned(values, array.type)) continue;
    const Scan scan{values, array.value_count, array.ignored_word, array.type};
    const Extremes found = find_extremes({&scan, 1}, threads).front();
    const DefaultFloatEnvironment environment;
    resolve_range_bound(precisions.back(), array.range_fraction, found, array.type);
  }
  return precisions;
}

/// Gives runs their places, in order, and ends each frame.
class Placer {
 public:
  struct Place {
    std::uint64_t segment_start;
    std::uint64_t start;
  };

  Place place(PageRun run, std::uint64_t bytes, const CodedTables& tables, const CompressItem& item,
              Outcome& outcome) {
    const SegmentJob& job = *run.job;
    if (run.first == 0) {
      if (job.position == 0) {
        segment_starts_.clear();
        end_ = std::uint64_t{4} * job.frame_header_words;
      }
      segment_starts_.push_back(end_);
      end_ += std::uint64_t{4} * job.prefix_words() + tables.bytes_of(job);
    }
    const Place place{segment_starts_.back(), end_};
    end_ += bytes;
    if (job.is_last() && run.first + run.count == job.page_count) {
      const std::uint64_t total = end_ + job.directory_bytes();
      outcome = outcome_of(item, job, total);
      if (outcome.status == Status::ok)
        std::memcpy(static_cast<std::byte*>(item.frame) + end_, segment_starts_.data() + 1,
                    job.directory_bytes());
    }
    return place;
  }

  /// About where `run` will go if it is the next to be placed. Null if that is outside the frame's buffer.
  [[nodiscard]] const std::byte* next_place(PageRun run, const CompressItem& item) const {
    const std::uint64_t start = run.first == 0 && run.job->position == 0 ? 0 : end_;
    return start < item.capacity_bytes ? static_cast<const std::byte*>(item.frame) + start : nullptr;
  }

 private:
  std::vector<std::uint64_t> segment_starts_;
  std::uint64_t end_ = 0;
};

/// A run's coded pages, on their way to the frame.
struct CodedRun {
  std::size_t task = 0;
  PageRun run{};
  std::unique_ptr<std::uint32_t[]> words;
  std::array<std::uint32_t, kRunPages> ends{};
  Placer::Place place{};
  bool is_parked = false;

  [[nodiscard]] std::uint64_t bytes() const { return std::uint64_t{4} * ends[run.count - 1]; }
};

void write_run(const CodedRun& coded, const Work& work, const CompressItem& item, const Precision& precision,
               const CodedTables& tables) {
  const auto [segment_start, start] = coded.place;
  if (start + coded.bytes() > item.capacity_bytes) return;
  const PageRun run = coded.run;
  const SegmentJob& job = *run.job;
  auto* frame = static_cast<std::byte*>(item.frame);
  if (run.first == 0) {
    write_headers(frame, segment_start, job, work.header_words.data() + work.arrays[job.array].first_word,
                  precision);
    if (job.has_table()) {
      const std::uint64_t bytes = tables.outcomes[job.table].frame_bytes;
      begin_table(frame + segment_start, job, tables.books[job.table].entry_count, bytes);
      std::memcpy(frame + segment_start + table_body_offset(job), tables.bodies[job.table].frame, bytes);
    }
  }
  const auto words_before = static_cast<std::uint32_t>((start - segment_start) / 4 - job.prefix_words());
  for (std::uint32_t i = 0; i < run.count; ++i) {
    store_u32(frame + segment_start + job.index_entry(run.first + i), words_before + coded.ends[i]);
  }
  std::memcpy(frame + start, coded.words.get(), coded.bytes());
}

}  // namespace

/// A run has no place until all before it are coded. A thread parks such a run, and codes another meanwhile.
void encode(const Work& work, Items<CompressItem> items, Outcome* outcomes, unsigned threads) {
  const std::vector<Precision> precisions = precisions_of(work, items, threads);
  const std::array tables{code_tables(work.passes[0], items, threads),
                          code_tables(work.passes[1], items, threads)};
  const auto tables_of = [&](PageRun run) -> const CodedTables& {
    return tables[has_wide_words(run.job->type)];
  };
  const Schedule schedule(work, threads);
  std::vector<std::array<CodedRun, 2>> held(schedule.threads);
  Placer placer;
  Crew crew;
  Crew::Queue placing;
  const auto write = [&](CodedRun& coded) {
    const std::uint32_t array = coded.run.job->array;
    write_run(coded, work, items[array], precisions[array], tables_of(coded.run));
    coded.is_parked = false;
  };
  crew.run(schedule.runs.size(), schedule.threads, [&](std::size_t task, unsigned thread) {
    const bool is_first_parked = held[thread][0].is_parked;
    CodedRun& coded = held[thread][is_first_parked ? 1 : 0];
    CodedRun& earlier = held[thread][is_first_parked ? 0 : 1];
    coded.task = task;
    coded.run = schedule.runs[task];
    if (!coded.words) {
      coded.words = std::make_unique_for_overwrite<std::uint32_t[]>(schedule.run_pages * kMaxPageWords +
                                                                    kRecordSlackWords);
    }
    const SegmentJob& job = *coded.run.job;
    const CompressItem& item = items[job.array];
    // Only a thread that works alone knows a run's place before it has coded it.
    const std::byte* destination = schedule.threads == 1 ? placer.next_place(coded.run, item) : nullptr;
    const Intake intake{validity_of(item, job),
                        job.has_table() ? tables_of(coded.run).books[job.table] : CodeBook{}};
    encode_pages(coded.run, static_cast<const std::byte*>(item.array) + job.first_byte, precisions[job.array],
                 intake, coded.words.get(), coded.ends.data(), destination);

    coded.is_parked = !crew.post(placing, task, [&placer, &coded, &items, &tables_of, outcomes] {
      const std::uint32_t array = coded.run.job->array;
      coded.place =
          placer.place(coded.run, coded.bytes(), tables_of(coded.run), items[array], outcomes[array]);
    });
    if (earlier.is_parked) {
      crew.await(placing, earlier.task);
      write(earlier);
    }
    if (!coded.is_parked) write(coded);
  });
  for (auto& pair : held) {
    for (CodedRun& coded : pair) {
      if (coded.is_parked) write(coded);
    }
  }
}

}  // namespace bitfold::cpu

#include "cpu/coding.hpp"
#include "cpu/memory.hpp"

namespace bitfold::cpu {
namespace {

/// A dictionary, decoded by the first thread that needs it.
struct DecodedTable {
  std::once_flag once;
  Block entries;
  std::uint32_t entry_count = 0;
  Faults faults = 0;

  void decode(Stretch segment, const SegmentJob& job, SegmentJob table) {
    const StoredTable stored = find_table(segment, job, table);
    entry_count = stored.entry_count;
    entries = allocate(entry_count * type_bytes(table.type));
    table.cut_table(entry_count);
    faults = decode_pages({&table, 0, table.page_count}, stored.body, {entries.get()});
  }
};

Outcome decode_run(const Work& work, PageRun run, const DecompressItem& item,
                   std::span<DecodedTable> tables) {
  const SegmentJob& job = *run.job;
  const Status status = check_item(item, job, work.header_words.data() + work.arrays[job.array].first_word);
  if (status != Status::ok) return {0, status};
  const Stretch frame = frame_of(item);
  const Stretch segment = find_segment(frame, job);
  Outlet outlet{static_cast<std::byte*>(item.array) + job.first_byte, step_of(frame, job, work.arrays.data()),
                job.is_nullable ? item.validity : nullptr, job.first_value()};
  Faults faults = 0;
  if (job.has_table()) {
    DecodedTable& table = tables[job.table];
    std::call_once(table.once, [&] {
      table.decode(segment, job, work.passes[has_wide_words(job.type)].tables.segments[job.table]);
    });
    outlet.entries = table.entries.get();
    outlet.entry_count = table.entry_count;
    faults = table.faults;
  }
  if (faults == 0) faults = decode_pages(run, segment, outlet);
  return {0, faults == 0 ? Status::ok : Status::damaged, flaw_of(faults)};
}

}  // namespace

void decode(const Work& work, Items<DecompressItem> items, Outcome* outcomes, unsigned threads) {
  std::fill_n(outcomes, work.arrays.size(), Outcome{});
  std::array tables{std::vector<DecodedTable>(work.passes[0].tables.segments.size()),
                    std::vector<DecodedTable>(work.passes[1].tables.segments.size())};
  const Schedule schedule(work, threads);
  const std::vector<PageRun>& runs = schedule.runs;
  Crew().run(runs.size(), schedule.threads, [&](std::size_t task, unsigned) {
    const SegmentJob& job = *runs[task].job;
    const Outcome part = decode_run(work, runs[task], items[job.array], tables[has_wide_words(job.type)]);
    report(outcomes[job.array], part.status, part.flaw);
  });
}

}  // namespace bitfold::cpu

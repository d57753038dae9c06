#include "cpu/executor.hpp"

#include <algorithm>
#include <atomic>

#include "cpu/float_environment.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"
#include "cuda/device.hpp"

namespace bitfold::cpu {
namespace {

/// Starting a thread takes about as long as coding this many pages.
constexpr std::size_t kPagesPerThread = 16;

unsigned threads_for(std::size_t page_count, unsigned requested) {
  if (page_count < 2 * kPagesPerThread) return 1;
  return static_cast<unsigned>(std::min<std::size_t>(page_count / kPagesPerThread, thread_limit(requested)));
}

/// Cuts the work into tasks, several for each thread so that they finish together.
struct Schedule {
  std::vector<PageRun> runs;
  unsigned threads;
  std::uint32_t run_pages;

  Schedule(const Work& work, unsigned requested) {
    const std::uint32_t page_count = work.passes[0].page_count + work.passes[1].page_count;
    threads = threads_for(page_count, requested);
    run_pages = std::clamp(page_count / (4 * threads), 1U, kRunPages);
    for (const Pass& pass : work.passes) {
      for (const SegmentJob& job : pass.segments) {
        for (std::uint32_t page = 0; page < job.page_count; page += run_pages) {
          runs.push_back({&job, page, std::min(run_pages, job.page_count - page)});
        }
      }
    }
  }
};

std::vector<Extremes> find_extremes(std::span<const Scan> scans, unsigned threads) {
  constexpr std::uint64_t kTaskValues = 1 << 18;
  std::vector<std::pair<std::size_t, Scan>> tasks;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    bytes += scans[i].value_count * type_bytes(scans[i].type);
    for (std::uint64_t first = 0; first < scans[i].value_count; first += kTaskValues) {
      Scan& part = tasks.emplace_back(i, scans[i]).second;
      part.values = static_cast<const std::byte*>(part.values) + first * type_bytes(part.type);
      part.value_count = std::min(kTaskValues, part.value_count - first);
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

  Place place(PageRun run, std::uint64_t bytes, const CompressItem& item, Outcome& outcome) {
    const SegmentJob& job = *run.job;
    if (run.first == 0) {
      if (job.position == 0) {
        segment_starts_.clear();
        end_ = std::uint64_t{4} * job.frame_header_words;
      }
      segment_starts_.push_back(end_);
      end_ += std::uint64_t{4} * job.prefix_words();
    }
    const Place place{segment_starts_.back(), end_};
    end_ += bytes;
    if (job.is_last() && run.first + run.count == job.page_count) {
      const std::uint64_t total = end_ + job.directory_bytes();

      outcome = outcome_of(item, job.type, total);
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

void write_run(const CodedRun& coded, const Work& work, const CompressItem& item,
               const Precision& precision) {
  const auto [segment_start, start] = coded.place;
  if (start + coded.bytes() > item.capacity_bytes) return;
  const PageRun run = coded.run;
  const SegmentJob& job = *run.job;
  auto* frame = static_cast<std::byte*>(item.frame);
  if (run.first == 0) {
    write_headers(frame, segment_start, job, work.header_words.data() + work.arrays[job.array].first_word,
                  precision);
  }
  const auto words_before = static_cast<std::uint32_t>((start - segment_start) / 4 - job.prefix_words());
  for (std::uint32_t i = 0; i < run.count; ++i) {
    store_u32(frame + segment_start + job.index_entry(run.first + i), words_before + coded.ends[i]);
  }
  std::memcpy(frame + start, coded.words.get(), coded.bytes());
}

/// A run has no place until all before it are coded. A thread parks such a run, and codes another meanwhile.
void encode(const Work& work, Items<CompressItem> items, Outcome* outcomes, unsigned threads) {
  const std::vector<Precision> precisions = precisions_of(work, items, threads);
  const Schedule schedule(work, threads);
  std::vector<std::array<CodedRun, 2>> held(schedule.threads);
  Placer placer;
  Crew crew;
  Crew::Queue placing;
  const auto write = [&](CodedRun& coded) {
    const std::uint32_t array = coded.run.job->array;
    write_run(coded, work, items[array], precisions[array]);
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
    encode_pages(coded.run, static_cast<const std::byte*>(item.array) + job.first_byte, precisions[job.array],
                 coded.words.get(), coded.ends.data(), destination);

    coded.is_parked = !crew.post(placing, task, [&placer, &coded, &items, outcomes] {
      const std::uint32_t array = coded.run.job->array;
      coded.place = placer.place(coded.run, coded.bytes(), items[array], outcomes[array]);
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

void decode(const Work& work, Items<DecompressItem> items, Outcome* outcomes, unsigned threads) {
  std::fill_n(outcomes, work.arrays.size(), Outcome{});
  const Schedule schedule(work, threads);
  std::mutex mutex;
  Crew().run(schedule.runs.size(), schedule.threads, [&](std::size_t task, unsigned) {
    const PageRun run = schedule.runs[task];
    const SegmentJob& job = *run.job;
    const DecompressItem& item = items[job.array];
    const Stretch frame = frame_of(item);
    Status status = check_item(item, job, work.header_words.data() + work.arrays[job.array].first_word);
    if (status == Status::ok &&
        !decode_pages(run, find_segment(frame, job), step_of(frame, job, work.arrays.data()),
                      static_cast<std::byte*>(item.array) + job.first_byte)) {
      status = Status::damaged;
    }
    const std::scoped_lock lock(mutex);
    outcomes[job.array].status = std::max(outcomes[job.array].status, status);
  });
}

class CpuRunner final : public Runner {
 public:
  CpuRunner(Work work, unsigned threads) : work_(std::move(work)), threads_(threads) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return 0; }
  void compress(Items<CompressItem> items, Outcome* outcomes, void* /*workspace*/,
                Stream /*stream*/) const override {
    encode(work_, items, outcomes, threads_);
  }
  void decompress(Items<DecompressItem> items, Outcome* outcomes, Stream /*stream*/) const override {
    decode(work_, items, outcomes, threads_);
  }

 private:
  Work work_;
  unsigned threads_;
};

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(unsigned threads, Stream stream) : threads_(threads), stream_(stream) {}

  std::shared_ptr<std::byte> scratch(std::size_t bytes) override { return allocate(bytes); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (cuda::place_of(to).is_device() || cuda::place_of(from).is_device()) {
      cuda::copy(to, from, bytes, stream_);
    } else {
      std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
    }
  }

  void gather(std::span<const Stretch> stretches, std::byte* to) override {
    for (const Stretch& stretch : stretches) to = std::copy_n(stretch.data, stretch.size, to);
  }

  std::vector<Extremes> extremes(std::span<const Scan> scans) override {
    return find_extremes(scans, threads_);
  }

  std::vector<std::uint32_t> measure(std::span<const Trial> trials) override {
    std::size_t tile_count = 0;
    for (const Trial& trial : trials) tile_count += trial.sample_count;
    std::vector<std::uint32_t> costs(trials.size());
    Crew().run(trials.size(), threads_for(tile_count / page_tiles(Type::f32), threads_),
               [&](std::size_t i, unsigned) { costs[i] = cpu::measure(trials[i]); });
    return costs;
  }

  std::vector<Outcome> compress(const Work& work, std::span<const CompressItem> items) override {
    std::vector<Outcome> outcomes(items.size());
    encode(work, {items.data()}, outcomes.data(), threads_);
    return outcomes;
  }

  std::vector<Outcome> decompress(const Work& work, std::span<const DecompressItem> items) override {
    std::vector<Outcome> outcomes(items.size());
    decode(work, {items.data()}, outcomes.data(), threads_);
    return outcomes;
  }

  std::unique_ptr<Runner> load(Work work) override {
    return std::make_unique<CpuRunner>(std::move(work), threads_);
  }

 private:
  unsigned threads_;
  Stream stream_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(unsigned threads, Stream stream) {
  return std::make_unique<CpuExecutor>(threads, stream);
}

bool decode_runs(std::span<const PageRun> runs, Stretch segment, std::uint64_t step, std::byte* values,
                 unsigned threads) {
  std::size_t page_count = 0;
  for (const PageRun& run : runs) page_count += run.count;
  std::atomic<bool> is_whole = true;
  Crew().run(runs.size(), threads_for(page_count, threads), [&](std::size_t task, unsigned) {
    if (!decode_pages(runs[task], segment, step, values)) is_whole = false;
  });
  return is_whole;
}

}  // namespace bitfold::cpu

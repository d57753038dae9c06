#include "cpu/executor.hpp"

#include "cpu/coding.hpp"
#include "cpu/memory.hpp"
#include "cpu/survey.hpp"
#include "cuda/device.hpp"

namespace bitfold::cpu {
namespace {

class CpuRunner final : public Runner {
 public:
  CpuRunner(Work work, unsigned threads) : work_(std::move(work)), threads_(threads) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return 0; }
  [[nodiscard]] Launches launches() const override { return {}; }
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

  void gather_values(const Dictionaries& dictionaries, std::span<const CompressItem> arrays,
                     std::byte* space) override {
    cpu::gather_values(dictionaries, {arrays.data()}, space, threads_);
  }

  void give_codes(const Dictionaries& dictionaries, std::byte* space) override {
    cpu::give_codes(dictionaries, space, threads_);
  }

  std::vector<Score> measure(const Trials& trials) override {
    std::vector<Score> scores(trials.list.size());
    share_out(trials, [&](std::size_t i, unsigned) { scores[i] = measure_one(trials, i, nullptr); });
    return scores;
  }

  std::vector<std::uint64_t> sum_moments(const Trials& trials) override {
    std::vector<std::uint64_t> moments(trials.list.size() * Predict::kMoments);
    share_out(trials,
              [&](std::size_t i, unsigned) { measure_one(trials, i, &moments[i * Predict::kMoments]); });
    return moments;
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
  static Score measure_one(const Trials& trials, std::size_t number, std::uint64_t* moments) {
    return cpu::measure(trials.sampling_of(trials.list[number]), trials.list[number].program, moments);
  }

  template <class Run>
  void share_out(const Trials& trials, Run run) const {
    std::size_t tile_count = 0;
    for (const Trial& trial : trials.list) tile_count += trials.sampling_of(trial).sample_count;
    Crew().run(trials.list.size(), threads_for(tile_count / page_tiles(Type::f32), threads_), run);
  }

  unsigned threads_;
  Stream stream_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(unsigned threads, Stream stream) {
  return std::make_unique<CpuExecutor>(threads, stream);
}

}  // namespace bitfold::cpu

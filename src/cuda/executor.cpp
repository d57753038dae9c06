#include <algorithm>

#include "cuda/dictionaries.hpp"
#include "cuda/runner.hpp"

namespace bitfold::cuda {
namespace {

class DeviceExecutor final : public Executor {
 public:
  DeviceExecutor(int device, std::optional<Stream> stream, bool forgo_presets)
      : forgo_presets_(forgo_presets) {
    const DeviceScope scope(device);
    device_ = scope.device();
    if (stream) {
      stream_ = *stream;
    } else {
      check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
      own_stream_.reset(stream_);
    }
  }

  std::shared_ptr<std::byte> scratch(std::size_t bytes) override {
    const DeviceScope scope(device_);
    return allocate_in_order(bytes, stream_);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const DeviceScope scope(device_);
    cuda::copy(to, from, bytes, stream_);
  }

  void gather(std::span<const Stretch> stretches, std::byte* to) override {
    if (stretches.size() == 1) return copy(to, stretches.front().data, stretches.front().size);
    // One block would be slow on more than this, and one copy each is slow on many that are smaller.
    constexpr std::uint64_t kMoveBytes = 256 << 10;
    const DeviceScope scope(device_);
    std::uint64_t total = 0;
    for (const Stretch& stretch : stretches) total += stretch.size;
    const auto staging = place_of(to).is_device() ? nullptr : scratch(total);
    std::byte* next = staging ? staging.get() : to;
    std::vector<Move> moves;
    for (const Stretch& stretch : stretches) {
      for (std::uint64_t at = 0; at < stretch.size; at += kMoveBytes) {
        moves.push_back({{stretch.data + at, std::min(kMoveBytes, stretch.size - at)}, next + at});
      }
      next += stretch.size;
    }
    Tables tables;
    const std::size_t moves_at = tables.add(moves);
    upload(tables);
    move_kernel().launch(moves.size(), stream_, tables.at<Move>(moves_at));
    copy(to, staging.get(), staging ? total : 0);
  }

  std::vector<Extremes> extremes(std::span<const Scan> scans) override {
    const DeviceScope scope(device_);
    const std::vector<std::uint32_t> firsts = first_chunks(scans);
    Tables tables;
    const std::size_t scans_at = tables.add(scans);
    const std::size_t firsts_at = tables.add(firsts);
    upload(tables);
    const auto results = scratch(sizeof(Extremes) * (scans.size() + firsts.back()));
    auto* totals = reinterpret_cast<Extremes*>(results.get());
    const ScanArguments arguments{
        .scans = tables.at<Scan>(scans_at),
        .chunk_owners = {tables.at<std::uint32_t>(firsts_at), static_cast<std::uint32_t>(scans.size())},
        .chunks = totals + scans.size(),
        .totals = totals};
    scan_chunks_kernel().launch(firsts.back(), stream_, arguments);
    merge_chunks_kernel().launch(scans.size(), stream_, arguments);
    return download(totals, scans.size());
  }

  void gather_values(const Dictionaries& dictionaries, std::span<const CompressItem> arrays,
                     std::byte* space) override {
    const DeviceScope scope(device_);
    Tables tables;
    const DeviceDictionaries maker(dictionaries, {}, tables);
    const std::size_t arrays_at = tables.add(arrays);
    upload(tables);
    maker.gather(tables, {tables.at<CompressItem>(arrays_at)}, space, stream_);
  }

  void give_codes(const Dictionaries& dictionaries, std::byte* space) override {
    const DeviceScope scope(device_);
    Tables tables;
    const DeviceDictionaries maker(dictionaries, {}, tables);
    upload(tables);
    maker.give_codes(tables, nullptr, space, stream_);
  }

  std::vector<Score> measure(const Trials& trials) override {
    const DeviceScope scope(device_);
    Tables tables;
    return download(launch_trials(trials, nullptr, tables), trials.list.size());
  }

  std::vector<std::uint64_t> sum_moments(const Trials& trials) override {
    const DeviceScope scope(device_);
    const std::size_t count = trials.list.size() * Predict::kMoments;
    const std::shared_ptr<std::byte> memory = scratch(sizeof(std::uint64_t) * count);
    auto* moments = reinterpret_cast<std::uint64_t*>(memory.get());
    check(cudaMemsetAsync(moments, 0, sizeof(std::uint64_t) * count, stream_));
    Tables tables;
    launch_trials(trials, moments, tables);
    return download(moments, count);
  }

  std::vector<Outcome> compress(const Work& work, std::span<const CompressItem> items) override {
    return run_once(work, items, [&](const Runner& runner, Items<CompressItem> table, Outcome* outcomes) {
      runner.compress(table, outcomes, scratch(runner.workspace_bytes()).get(), stream_);
    });
  }

  std::vector<Outcome> decompress(const Work& work, std::span<const DecompressItem> items) override {
    return run_once(work, items, [&](const Runner& runner, Items<DecompressItem> table, Outcome* outcomes) {
      runner.decompress(table, outcomes, stream_);
    });
  }

  std::unique_ptr<Runner> load(Work work) override {
    const DeviceScope scope(device_);
    Tables tables;
    auto runner = std::make_unique<DeviceRunner>(work, device_, forgo_presets_, tables);
    tables.upload(allocate(tables.size(), device_), stream_);
    runner->bind(tables);
    check(cudaStreamSynchronize(stream_));  // It may run on any other stream.
    return runner;
  }

 private:
  void upload(Tables& tables) { tables.upload(scratch(tables.size()), stream_); }

  template <class T>
  std::vector<T> download(const T* on_device, std::size_t count) {
    std::vector<T> values(count);
    copy(values.data(), on_device, sizeof(T) * count);
    return values;
  }

  /// Returns where in `tables` their scores will be.
  const Score* launch_trials(const Trials& trials, std::uint64_t* moments, Tables& tables) {
    const std::vector<MeasureLaunch> launches = measure_launches(trials);
    const std::size_t samplings_at = tables.add(trials.samplings);
    const std::size_t trials_at = tables.add(trials.list);
    const std::size_t scores_at = tables.add(std::vector<Score>(trials.list.size()));
    std::vector<std::size_t> numbers_at;
    for (const MeasureLaunch& launch : launches) numbers_at.push_back(tables.add(launch.numbers));
    upload(tables);
    auto* scores = tables.at<Score>(scores_at);
    const std::uint32_t most_samples =
        std::ranges::max(trials.samplings, {}, &Sampling::sample_count).sample_count;
    const std::uint32_t blocks_each = divide_up(most_samples, kSamplesPerBlock);
    for (std::size_t i = 0; i < launches.size(); ++i) {
      launches[i].kernel.launch(launches[i].numbers.size() * blocks_each, stream_,
                                {tables.at<Sampling>(samplings_at), tables.at<Trial>(trials_at),
                                 tables.at<std::uint32_t>(numbers_at[i]), blocks_each, scores, moments});
    }
    return scores;
  }

  template <class Item, class Run>
  std::vector<Outcome> run_once(const Work& work, std::span<const Item> items, Run run) {
    const DeviceScope scope(device_);
    Tables tables;
    DeviceRunner runner(work, device_, forgo_presets_, tables);
    const std::size_t items_at = tables.add(items);
    const std::size_t outcomes_at = tables.add(std::vector<Outcome>(items.size()));
    upload(tables);
    runner.bind(tables);
    run(runner, Items<Item>{tables.at<Item>(items_at)}, tables.at<Outcome>(outcomes_at));
    return download(tables.at<Outcome>(outcomes_at), items.size());
  }

  struct DestroyStream {
    void operator()(Stream stream) const { cudaStreamDestroy(stream); }
  };

  int device_ = 0;
  bool forgo_presets_;
  Stream stream_ = nullptr;
  std::unique_ptr<CUstream_st, DestroyStream> own_stream_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(int device, std::optional<Stream> stream, bool forgo_presets) {
  if (const auto reason = unavailable_reason(device))
    throw Error(Status::device_error, "cannot use a GPU: " + *reason);
  return std::make_unique<DeviceExecutor>(device, stream, forgo_presets);
}

}  // namespace bitfold::cuda

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "bitfold/bitfold.hpp"
#include "commands.hpp"
#include "comparison.hpp"
#include "io/text.hpp"
#include "json.hpp"
#include "option_values.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace bitfold::cli {
namespace {

/// Uninitialised and aligned to a page, as the large arrays of applications are.
class HostBuffer {
 public:
  explicit HostBuffer(std::size_t size)
      : data_(static_cast<std::byte*>(::operator new(size, kAlignment))), size_(size) {}
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() { ::operator delete(data_, kAlignment); }

  [[nodiscard]] std::span<std::byte> bytes() const { return {data_, size_}; }

 private:
  static constexpr std::align_val_t kAlignment{4096};
  std::byte* data_;
  std::size_t size_;
};

/// Linux would grant the memory, and then kill the process for using it.
void check_fits_in_memory(const std::string& name, const ArraySpec& spec) {
  const auto memory_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  const std::uint64_t needed_bytes = 2 * spec.byte_count() + max_frame_bytes(spec);
  if (needed_bytes <= memory_bytes) return;
  throw Error(Status::out_of_memory, name + ": bench needs " + std::to_string(needed_bytes >> 20) +
                                         " MiB of memory, and this machine has " +
                                         std::to_string(memory_bytes >> 20));
}

/// The median rate of `run` in GB/s, after one run that warms it up. Short runs are repeated more often.
template <class Run>
double median_rate(std::uint64_t array_bytes, std::string_view activity, Progress& progress, Run run) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kMinRunCount = 5;
  constexpr std::size_t kMaxRunCount = 1001;
  constexpr std::chrono::milliseconds kMinDuration{250};

  Meter meter(progress, activity, kMinRunCount * array_bytes);
  run();
  std::vector<double> seconds;
  const auto deadline = Clock::now() + kMinDuration;
  while (seconds.size() < kMinRunCount || (seconds.size() < kMaxRunCount && Clock::now() < deadline)) {
    const auto start = Clock::now();
    run();
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    meter.add(array_bytes);
  }
  std::ranges::sort(seconds);
  return static_cast<double>(array_bytes) / seconds[seconds.size() / 2] / 1e9;
}

void print_bench(const std::string& name, const FrameInfo& info, const BenchResult& result) {
  print_row("file", name);
  print_header_rows(info);
  print_row("size", sizes_text(info));
  print_row("device", std::string(device_name(result.device)) + ", from and to host memory");
  print_row("encode", io::rounded_digits(result.encode_gb_per_s, 3) + " GB/s");
  print_row("decode", io::rounded_digits(result.decode_gb_per_s, 3) + " GB/s");
  print_row("largest error", io::exact_digits(result.largest_error));
}

}  // namespace

void run_bench(const Arguments& arguments) {
  Progress progress;
  io::FileSource input(arguments.input);
  io::ArraySource source(input, arguments.expected, progress.on_reorder());
  const ArraySpec& spec = source.spec();
  check_fits_in_memory(input.name(), spec);
  const HostBuffer array(spec.byte_count());
  const HostBuffer capacity(max_frame_bytes(spec));
  const HostBuffer decoded(spec.byte_count());
  source.read(0, array.bytes());

  // The report names the device, so it is settled here. For pageable host memory `auto` is the CPU.
  Execution execution = arguments.execution;
  if (execution.device == Device::automatic) execution.device = Device::cpu;

  BenchResult result{.device = execution.device};
  const ArrayView view{array.bytes().data(), spec};
  std::span<const std::byte> frame;
  result.encode_gb_per_s = median_rate(spec.byte_count(), "timing encode", progress, [&] {
    frame = capacity.bytes().first(compress(view, capacity.bytes(), arguments.options, execution));
  });
  result.decode_gb_per_s = median_rate(spec.byte_count(), "timing decode", progress,
                                       [&] { decompress(frame, decoded.bytes(), execution); });

  const FrameInfo info = inspect(frame);
  Comparison comparison(info);
  comparison.add(array.bytes(), decoded.bytes());
  comparison.check();
  result.largest_error = comparison.summary().largest;

  progress.erase();
  if (arguments.json) {
    print(bench_json(input.name(), info, result));
  } else {
    print_bench(input.name(), info, result);
  }
}

}  // namespace bitfold::cli

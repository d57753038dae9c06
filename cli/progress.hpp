// A progress line on standard error, shown only at a terminal and only once the work has proved long.
#pragma once

#include <chrono>
#include <mutex>

#include "bitfold/stream.hpp"
#include "io/fortran_order.hpp"

namespace bitfold::cli {

class Progress {
 public:
  Progress();
  ~Progress() { erase(); }

  /// May be called from any thread.
  void show(std::string_view activity, std::uint64_t done_bytes, std::uint64_t total_bytes);

  /// For an `ArraySource` to report its reordering to.
  io::OnProgress on_reorder();

  /// Call before printing anything else.
  void erase();

 private:
  bool at_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point next_update_;
  std::mutex mutex_;
};

/// Counts the bytes of one activity, which may go through them more than once.
class Meter {
 public:
  Meter(Progress& progress, std::string_view activity, std::uint64_t total_bytes)
      : progress_(progress), activity_(activity), total_bytes_(total_bytes) {}

  void add(std::uint64_t byte_count) {
    if (byte_count == 0) return;
    done_bytes_ += byte_count;
    const std::uint64_t passes = (done_bytes_ - 1) / total_bytes_;
    progress_.show(std::string(activity_) + (passes > 0 ? ", pass " + std::to_string(passes + 1) : ""),
                   done_bytes_ - passes * total_bytes_, total_bytes_);
  }

 private:
  Progress& progress_;
  std::string_view activity_;
  std::uint64_t total_bytes_;
  std::uint64_t done_bytes_ = 0;
};

class MeteredSource final : public Source {
 public:
  MeteredSource(Source& source, Meter meter) : source_(source), meter_(meter) {}

  std::size_t read(std::uint64_t offset, std::span<std::byte> out) override {
    const std::size_t count = source_.read(offset, out);
    meter_.add(count);
    return count;
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return source_.size(); }

 private:
  Source& source_;
  Meter meter_;
};

class MeteredSink final : public Sink {
 public:
  MeteredSink(Sink& sink, Meter meter) : sink_(sink), meter_(meter) {}

  void write(std::span<const std::byte> bytes) override {
    sink_.write(bytes);
    meter_.add(bytes.size());
  }

 private:
  Sink& sink_;
  Meter meter_;
};

}  // namespace bitfold::cli

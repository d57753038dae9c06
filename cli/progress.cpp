#include "progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace bitfold::cli {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kFirstUpdate{1000};
constexpr std::chrono::milliseconds kUpdateInterval{200};

// Spaces cover the previous line, which needs no escape codes from the terminal.
constexpr int kLineWidth = 24;

}  // namespace

Progress::Progress()
    : at_terminal_(::isatty(STDERR_FILENO) != 0), next_update_(Clock::now() + kFirstUpdate) {}

void Progress::show(std::string_view activity, std::uint64_t done_bytes, std::uint64_t total_bytes) {
  if (!at_terminal_ || total_bytes == 0) return;
  const std::lock_guard lock(mutex_);
  const auto now = Clock::now();
  if (now < next_update_) return;
  next_update_ = now + kUpdateInterval;
  const std::uint64_t percent = 100 * std::min(done_bytes, total_bytes) / total_bytes;
  const std::string line = std::string(activity) + ' ' + std::to_string(percent) + '%';
  std::fprintf(stderr, "\r%-*s", kLineWidth, line.c_str());
  visible_ = true;
}

io::OnProgress Progress::on_reorder() {
  return [this](std::uint64_t done_bytes, std::uint64_t total_bytes) {
    show("reordering", done_bytes, total_bytes);
  };
}

void Progress::erase() {
  const std::lock_guard lock(mutex_);
  if (visible_) std::fprintf(stderr, "\r%*s\r", kLineWidth, "");
  visible_ = false;
}

}  // namespace bitfold::cli

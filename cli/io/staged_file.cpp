#include "io/staged_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <random>

namespace bitfold::io {
namespace {

constexpr mode_t kNewFileMode = 0666;  // Less the umask.

std::atomic<const char*> remove_on_signal = nullptr;

void remove_and_die(int signal) {
  if (const char* path = remove_on_signal) ::unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_fatal_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    // A signal that is ignored, as under nohup, stays so.
    struct sigaction present{};
    ::sigaction(signal, nullptr, &present);
    if (present.sa_handler == SIG_DFL) std::signal(signal, remove_and_die);
  }
}

/// Makes a new name durable. The file itself already is, so a folder that refuses this is no error.
void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

void throw_output_exists(std::string_view name) {
  throw Error(Status::io_error, std::string(name) + " exists; give --force to replace it");
}

StagedFile::StagedFile(const std::filesystem::path& target, std::string_view name)
    : target_(std::filesystem::path(".") / target) {
  int descriptor = ::open(folder().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  if (descriptor < 0 && errno == EOPNOTSUPP) {
    choose_partial_path();
    descriptor = ::open(partial_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
  }
  if (descriptor < 0) {
    remove_on_signal = nullptr;
    throw_system_error("create", name);
  }
  file_ = File(descriptor, name);
}

StagedFile::~StagedFile() { forget_partial_path(); }

void StagedFile::write(std::span<const std::byte> bytes) {
  // The disk starts on each stretch while the next is computed, which leaves little for the final sync.
  constexpr std::uint64_t kFlushBytes = 16 << 20;
  file_.write(bytes);
  unflushed_bytes_ += bytes.size();
  if (unflushed_bytes_ >= kFlushBytes) {
    ::sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
    unflushed_bytes_ = 0;
  }
}

void StagedFile::publish(bool replace) {
  if (::fsync(file_.descriptor()) != 0) throw_system_error("write", file_.name());
  if (!take_target_name(replace)) {
    if (errno == EEXIST) throw_output_exists(file_.name());
    throw_system_error("create", file_.name());
  }
  forget_partial_path();
  sync_folder(folder());
}

void StagedFile::choose_partial_path() {
  std::random_device random;
  partial_ = folder() / (".bitfold-" + std::to_string(random()) + std::to_string(random()) + ".partial");
  remove_on_signal = partial_.c_str();
  catch_fatal_signals();
}

void StagedFile::forget_partial_path() {
  if (partial_.empty()) return;
  ::unlink(partial_.c_str());
  remove_on_signal = nullptr;
  partial_.clear();
}

bool StagedFile::link_unnamed(const std::filesystem::path& path) const {
  const std::string self = "/proc/self/fd/" + std::to_string(file_.descriptor());
  return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

/// Leaves the reason for a failure in `errno`.
bool StagedFile::take_target_name(bool replace) {
  if (partial_.empty()) {
    if (link_unnamed(target_)) return true;
    if (errno != EEXIST || !replace) return false;
    // Only a rename replaces a file, and it needs a name to start from.
    choose_partial_path();
    if (!link_unnamed(partial_)) return false;
  }
  const unsigned flags = replace ? 0 : RENAME_NOREPLACE;
  if (::renameat2(AT_FDCWD, partial_.c_str(), AT_FDCWD, target_.c_str(), flags) == 0) return true;
  // NFS lacks that flag, but a link never replaces either.
  return errno == EINVAL && !replace && ::link(partial_.c_str(), target_.c_str()) == 0;
}

}  // namespace bitfold::io

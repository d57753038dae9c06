#include "io/file_sink.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace bitfold::io {
namespace {

/// Terminals, /dev/null and sockets serve both directions at once, so sharing one of them means nothing.
bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino && !S_ISCHR(a.st_mode) && !S_ISSOCK(a.st_mode);
}

std::optional<struct stat> standard_output_status() {
  struct stat status{};
  return ::fstat(STDOUT_FILENO, &status) == 0 ? std::optional(status) : std::nullopt;
}

/// Of the file that `path` leads to, or of the link itself if that leads nowhere.
std::optional<struct stat> path_status(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0 || ::lstat(path.c_str(), &status) == 0) return status;
  if (errno != ENOENT || path.empty()) throw_system_error("create", path);
  return std::nullopt;
}

}  // namespace

FileSink::FileSink(const std::string& path, bool force, const File* input) : force_(force) {
  const bool dash = path == kStandardStream;
  const std::string name = dash ? "standard output" : path;
  const auto standard_output = standard_output_status();
  const auto existing = dash ? standard_output : path_status(path);
  if (existing && input != nullptr && is_same_file(*existing, input->status())) {
    throw Error(Status::io_error, name + " is the same file as the input");
  }
  is_standard_output_ = dash || (existing && standard_output && is_same_file(*existing, *standard_output));
  const mode_t mode = existing ? existing->st_mode : 0;

  if (is_standard_output_) {
    direct_ = File(::dup(STDOUT_FILENO), name);
  } else if (!existing || (force && S_ISLNK(mode))) {
    staged_.emplace(path, name);
  } else if (S_ISDIR(mode)) {
    throw Error(Status::io_error, name + " is a directory");
  } else if (!force && !S_ISFIFO(mode) && !S_ISCHR(mode)) {
    throw_output_exists(name);
  } else if (S_ISREG(mode)) {
    // As with cp, a link stays a link and a private file stays private.
    staged_.emplace(std::filesystem::canonical(path), name);
    ::fchmod(staged_->file().descriptor(), mode & ACCESSPERMS);
  } else {
    direct_ = File(::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC), name);
  }
  if (!staged_ && !force && ::isatty(direct_.descriptor()) != 0) {
    throw Error(Status::io_error, name + " is a terminal; redirect it, or give --force");
  }
}

void FileSink::write(std::span<const std::byte> bytes) {
  if (staged_) {
    staged_->write(bytes);
  } else {
    direct_.write(bytes);
  }
}

void FileSink::commit() {
  if (staged_) staged_->publish(force_);
}

}  // namespace bitfold::io

#include "io/file_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace bitfold::io {

FileSource::FileSource(const std::string& path)
    : file_(path == kStandardStream ? File(::dup(STDIN_FILENO), "standard input")
                                    : File(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path)) {
  const int descriptor = file_.descriptor();
  const mode_t mode = file_.status().st_mode;
  if (S_ISDIR(mode)) throw Error(Status::io_error, name() + " is a directory");
  if (::isatty(descriptor) != 0)
    throw Error(Status::io_error, name() + " is a terminal, not a file or a pipe");
  if (S_ISREG(mode) || S_ISBLK(mode)) {
    const off_t start = ::lseek(descriptor, 0, SEEK_CUR);
    const off_t end = ::lseek(descriptor, 0, SEEK_END);
    if (start < 0 || end < 0) throw_system_error("find the size of", name());
    start_ = static_cast<std::uint64_t>(start);
    size_ = static_cast<std::uint64_t>(std::max(start, end) - start);
  }
}

std::size_t FileSource::read(std::uint64_t offset, std::span<std::byte> out) {
  if (size_) return offset < *size_ ? file_.read(out, start_ + offset) : 0;

  std::size_t replayed = 0;
  if (offset < head_.size()) {
    replayed = std::min<std::size_t>(out.size(), head_.size() - offset);
    std::copy_n(head_.data() + offset, replayed, out.data());
  }
  if (replayed == out.size()) return replayed;
  if (offset + replayed != pipe_bytes_) {
    throw Error(Status::io_error, name() + " is a pipe, which can only be read once and in order");
  }
  const std::size_t fresh = file_.read(out.subspan(replayed));
  pipe_bytes_ += fresh;
  return replayed + fresh;
}

std::span<const std::byte> FileSource::peek(std::size_t count) {
  if (count > head_.size() && pipe_bytes_ <= head_.size()) {
    std::vector<std::byte> longer(count);
    longer.resize(read(0, longer));
    head_ = std::move(longer);
  }
  return std::span(head_).first(std::min(count, head_.size()));
}

}  // namespace bitfold::io

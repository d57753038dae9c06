#include "io/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace bitfold::io {

void throw_system_error(std::string_view action, std::string_view name) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(Status::io_error, "cannot " + std::string(action) + ' ' + std::string(name) + ": " + reason);
}

File::File(int descriptor, std::string_view name) : descriptor_(descriptor) {
  if (descriptor < 0) throw_system_error("open", name);
  name_ = name;
}

File::File(File&& other) noexcept { *this = std::move(other); }

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::scratch(std::uint64_t size_bytes) {
  constexpr std::uint64_t kMaxBytesInMemory = 32 << 20;
  if (size_bytes <= kMaxBytesInMemory) return {::memfd_create("bitfold", MFD_CLOEXEC), "a temporary file"};

  // Not /tmp, which many systems keep in memory.
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  const std::string name = "a temporary file in " + folder + " (set TMPDIR to use another folder)";
  std::string path = folder + "/bitfold-XXXXXX";
  File file(::mkostemp(path.data(), O_CLOEXEC), name);
  ::unlink(path.c_str());
  return file;
}

struct stat File::status() const {
  struct stat result{};
  if (::fstat(descriptor_, &result) != 0) throw_system_error("examine", name_);
  return result;
}

std::size_t File::read(std::span<std::byte> out, std::optional<std::uint64_t> offset) const {
  std::size_t done = 0;
  while (done < out.size()) {
    const auto rest = out.subspan(done);
    const ssize_t count =
        offset ? ::pread(descriptor_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
               : ::read(descriptor_, rest.data(), rest.size());
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw_system_error("read", name_);
    }
  }
  return done;
}

void File::write(std::span<const std::byte> bytes, std::optional<std::uint64_t> offset) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const auto rest = bytes.subspan(done);
    const ssize_t count =
        offset ? ::pwrite(descriptor_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
               : ::write(descriptor_, rest.data(), rest.size());
    if (count >= 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw_system_error("write", name_);
    }
  }
}

}  // namespace bitfold::io

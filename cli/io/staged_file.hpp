// A new file that gets its name only when it is whole and on disk.
#pragma once

#include <filesystem>

#include "io/file.hpp"

namespace bitfold::io {

/// The error for an output that may not be replaced.
[[noreturn]] void throw_output_exists(std::string_view name);

/// Until `publish`, the file has no name at all, so it vanishes however the process ends. File systems that
/// cannot do that (NFS, FAT) get a hidden ".partial" file, which the destructor and fatal signals remove;
/// a process has one of those at a time.
class StagedFile {
 public:
  /// `name` is for messages.
  StagedFile(const std::filesystem::path& target, std::string_view name);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  [[nodiscard]] const File& file() const { return file_; }
  void write(std::span<const std::byte> bytes);

  /// Without `replace`, fails if the target exists by now, however lately it appeared.
  void publish(bool replace);

 private:
  [[nodiscard]] std::filesystem::path folder() const { return target_.parent_path(); }
  void choose_partial_path();
  void forget_partial_path();
  bool link_unnamed(const std::filesystem::path& path) const;
  bool take_target_name(bool replace);

  std::filesystem::path target_;
  std::filesystem::path partial_;  ///< Empty while the file has no name.
  File file_;
  std::uint64_t unflushed_bytes_ = 0;
};

}  // namespace bitfold::io

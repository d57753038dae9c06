// A file, a pipe, a device or standard output as a sink for bytes.
#pragma once

#include "bitfold/stream.hpp"
#include "io/file.hpp"
#include "io/staged_file.hpp"

namespace bitfold::io {

/// A regular file appears, whole, at `commit`; without that call the path stays as it was. Pipes and
/// devices get their bytes as they come.
class FileSink final : public Sink {
 public:
  /// "-" is standard output. `force` allows replacing a file and writing to a terminal or a disk.
  /// Nothing allows writing to `input`.
  FileSink(const std::string& path, bool force, const File* input = nullptr);

  void write(std::span<const std::byte> bytes) override;
  void commit();

  /// True also for another name of it, such as /dev/stdout.
  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }

 private:
  bool force_;
  bool is_standard_output_ = false;
  std::optional<StagedFile> staged_;
  File direct_;  ///< Used where nothing is staged.
};

}  // namespace bitfold::io

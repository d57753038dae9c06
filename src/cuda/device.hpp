// The way into the CUDA back end, free of CUDA headers. absent.cpp stands in where there is no toolkit.
#pragma once

#include "plan/executor.hpp"

namespace bitfold::cuda {

/// What kind of memory an address is in.
struct Place {
  enum class Kind : std::uint8_t { host, pinned, device };
  Kind kind = Kind::host;
  int device = kCurrentDevice;

  static constexpr int kCurrentDevice = -1;
  [[nodiscard]] bool is_device() const { return kind == Kind::device; }
};

/// Never starts CUDA: a process that has not started it has only host memory.
Place place_of(const void* address);

std::optional<std::string> unavailable_reason(int device);

/// Between any two kinds of memory, after the work on `stream`. Returns when it is done.
void copy(void* to, const void* from, std::size_t bytes, Stream stream);
void wait_for(Stream stream, int device);
/// Later work on `stream` follows the `cudaEvent_t` at that address.
void follow_event(Stream stream, const void* event, int device);

/// Memory for the user to keep. Freeing it waits for the device, so no stream can still be using it.
std::shared_ptr<std::byte> allocate(std::size_t bytes, int device);

/// Works on `stream`, or without one on a stream of its own. Throws if the GPU cannot be used.
std::unique_ptr<Executor> make_executor(int device, std::optional<Stream> stream, bool forgo_presets);

}  // namespace bitfold::cuda

// The CUDA back end of a build without the toolkit: all memory is host memory, and there is no GPU.
#include "cuda/device.hpp"

namespace bitfold::cuda {
namespace {

constexpr const char* kReason = "this build of bitfold has no CUDA support";

[[noreturn]] void refuse() { throw Error(Status::device_error, std::string("cannot use a GPU: ") + kReason); }

}  // namespace

Place place_of(const void* /*address*/) { return {}; }
std::optional<std::string> unavailable_reason(int /*device*/) { return kReason; }
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/, Stream /*stream*/) { refuse(); }
void wait_for(Stream /*stream*/, int /*device*/) { refuse(); }
void follow_event(Stream /*stream*/, const void* /*event*/, int /*device*/) { refuse(); }
std::shared_ptr<std::byte> allocate(std::size_t /*bytes*/, int /*device*/) { refuse(); }
std::unique_ptr<Executor> make_executor(int /*device*/, std::optional<Stream> /*stream*/,
                                        bool /*forgo_presets*/) {
  refuse();
}

}  // namespace bitfold::cuda

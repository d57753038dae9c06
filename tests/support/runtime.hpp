// All that the tests need of the CUDA runtime. runtime.cpp is compiled for each binary: against the toolkit,
// against the emulator, or with neither.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

struct CUstream_st;

namespace bitfold::test {

enum class Memory { host, pinned, device };

bool is_emulated();

std::shared_ptr<std::byte> allocate_for_gpu(Memory memory, std::size_t bytes);

/// Lets the GPU address whole pages of host memory for as long as the result lives. Null if it cannot.
std::shared_ptr<void> pin(void* pages, std::size_t bytes);

/// Between any two kinds of memory, after the work on the default stream.
void copy_with_gpu(void* to, const void* from, std::size_t bytes);
void wait_for_gpu();

/// Makes device allocations fail past this many bytes in all, for as long as the result lives. Null on a real
/// GPU, whose memory others may need.
std::shared_ptr<void> limit_gpu_memory(std::size_t bytes);

/// Has the GPU pass for one of compute capability 7, likewise.
std::shared_ptr<void> age_gpu();

/// Gives a block no more shared memory than this, likewise.
std::shared_ptr<void> limit_shared_memory(int bytes);

/// How many kernels `enqueue` launches on the stream that it gets. On a real GPU they do not run.
unsigned count_launches(const std::function<void(CUstream_st*)>& enqueue);

}  // namespace bitfold::test

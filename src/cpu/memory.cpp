#include "cpu/memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "bitfold/types.hpp"

namespace bitfold::cpu {

Block allocate(std::size_t bytes) {
  // Faulting in small pages takes longer than decoding into them.
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t alignment = bytes >= 2 * kHugePage ? kHugePage : 64;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, std::max<std::size_t>(bytes, 1)) != 0) {
    throw Error(Status::out_of_memory, "cannot allocate " + std::to_string(bytes) + " bytes of host memory");
  }
  if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
  return Block(static_cast<std::byte*>(memory));
}

Block shrink(Block block, std::size_t bytes) {
  std::byte* old = block.release();
  auto* smaller = static_cast<std::byte*>(std::realloc(old, bytes));
  return Block(smaller != nullptr ? smaller : old);
}

}  // namespace bitfold::cpu

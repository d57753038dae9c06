#include "cpu/memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "bitfold/types.hpp"

namespace bitfold::cpu {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

Block allocate_aligned(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, std::max<std::size_t>(bytes, 1)) != 0) {
    throw Error(Status::out_of_memory, "cannot allocate " + std::to_string(bytes) + " bytes of host memory");
  }
  return Block(static_cast<std::byte*>(memory));
}

}  // namespace

void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
}

Block allocate(std::size_t bytes) {
  if (bytes < 2 * kHugePage) return allocate_sparse(bytes);
  Block block = allocate_aligned(bytes, kHugePage);
  prefer_huge_pages(block.get(), bytes);
  return block;
}

Block allocate_sparse(std::size_t bytes) { return allocate_aligned(bytes, 64); }

Block shrink(Block block, std::size_t bytes) {
  std::byte* old = block.release();
  auto* smaller = static_cast<std::byte*>(std::realloc(old, bytes));
  return Block(smaller != nullptr ? smaller : old);
}

}  // namespace bitfold::cpu

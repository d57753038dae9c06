#pragma once

#include <cstdlib>
#include <memory>

namespace bitfold::cpu {

struct Free {
  void operator()(std::byte* memory) const { std::free(memory); }
};
using Block = std::unique_ptr<std::byte, Free>;

/// Uninitialised, so pages that are never touched cost nothing.
Block allocate(std::size_t bytes);

/// The same in small pages, for memory of which little will be touched.
Block allocate_sparse(std::size_t bytes);

/// Gives back all but the first `bytes`, which are not 0.
Block shrink(Block block, std::size_t bytes);

/// Faulting in small pages takes longer than decoding into them.
void prefer_huge_pages(void* memory, std::size_t bytes);

}  // namespace bitfold::cpu

// The trees of one call, flattened and cut into blocks of work.
#pragma once

#include "tree/nodes.hpp"

namespace bitfold::tree {

/// How a back end likes its tasks.
struct Pace {
  unsigned least_task_strips;
  /// Whether neighbouring tasks should take neighbouring strips, rather than each a stretch of its own.
  bool prefers_abreast;
};

struct Forest {
  std::vector<Node> nodes;
  std::vector<Job> jobs;  ///< One for each item.
  std::uint32_t block_count = 0;
  std::uint32_t block_bytes = 0;  ///< The most scratch memory that a block needs.

  /// Throws if an item's values have no room.
  explicit Forest(std::span<const TreeItem> items);

  /// All that decoding reads or writes.
  [[nodiscard]] std::vector<const void*> buffers() const;

  /// Completes the jobs.
  void cut_into_blocks(Pace pace);
};

}  // namespace bitfold::tree

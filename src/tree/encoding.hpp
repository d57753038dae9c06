// One level of a tree, as its builder checked it.
#pragma once

#include "tree/nodes.hpp"

namespace bitfold {

struct Tree::Encoding {
  Type type;
  /// All but what depends on the levels above and on its place in the table.
  tree::Node node;
  std::optional<Tree> input{};
  std::optional<Tree> keys{};
  std::optional<Tree> values{};
  unsigned depth = 1;
  unsigned searches = 0;  ///< How deep keys lie within keys.
};

}  // namespace bitfold

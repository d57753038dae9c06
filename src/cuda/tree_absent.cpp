// For a build without the toolkit, in which no call picks the GPU.
#include "tree/runner.hpp"

namespace bitfold::cuda {

// NOLINTBEGIN(performance-unnecessary-value-param): the real ones consume the forest.
tree::Runner load(tree::Forest /*forest*/, int /*device*/, Stream /*stream*/) {
  throw std::logic_error("there is no CUDA back end");
}

std::vector<Outcome> run_once(tree::Forest /*forest*/, int /*device*/, Stream /*stream*/) {
  throw std::logic_error("there is no CUDA back end");
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace bitfold::cuda

// For a build without the toolkit, in which no call picks the GPU.
#include "bare/runner.hpp"
#include "tree/runner.hpp"
#include "view/worker.hpp"

namespace bitfold::cuda {

// NOLINTBEGIN(performance-unnecessary-value-param): the real ones consume the forest.
tree::Runner load(tree::Forest /*forest*/, int /*device*/, Stream /*stream*/) {
  throw std::logic_error("there is no CUDA back end");
}

std::vector<Outcome> run_once(tree::Forest /*forest*/, int /*device*/, Stream /*stream*/) {
  throw std::logic_error("there is no CUDA back end");
}
// NOLINTEND(performance-unnecessary-value-param)

std::unique_ptr<bare::Runner> load(const bare::Passes& /*passes*/, int /*device*/) {
  throw std::logic_error("there is no CUDA back end");
}

std::unique_ptr<view::Worker> make_worker(int /*device*/, Stream /*stream*/, bool /*forgo_presets*/) {
  throw std::logic_error("there is no CUDA back end");
}

}  // namespace bitfold::cuda

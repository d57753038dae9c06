// The way into each back end's decoder of trees.
#pragma once

#include <functional>

#include "tree/forest.hpp"

namespace bitfold::tree {

/// A forest that is ready to run any number of times. tree.hpp has the contract.
using Runner = std::function<void(Outcome* outcomes, Stream stream)>;

}  // namespace bitfold::tree

namespace bitfold::cpu {

tree::Runner load(tree::Forest forest, unsigned threads);

}  // namespace bitfold::cpu

namespace bitfold::cuda {

tree::Runner load(tree::Forest forest, int device, Stream stream);

/// Runs it once and waits. Unlike `load`, it leaves other streams alone.
std::vector<Outcome> run_once(tree::Forest forest, int device, Stream stream);

}  // namespace bitfold::cuda

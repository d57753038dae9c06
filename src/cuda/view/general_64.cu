// Any task on any pipeline, for words of 64 bits.
#define BITFOLD_INTERPRETERS_ONLY
#include "cuda/view/visit.cuh"

namespace bitfold::cuda {

std::vector<Visitor> general_visitors_64() { return {general_visitor<std::uint64_t>()}; }

}  // namespace bitfold::cuda

// Any task on any pipeline, for words of 32 bits.
#define BITFOLD_INTERPRETERS_ONLY
#include "cuda/view/visit.cuh"

namespace bitfold::cuda {

std::vector<Visitor> general_visitors_32() { return {general_visitor<std::uint32_t>()}; }

}  // namespace bitfold::cuda

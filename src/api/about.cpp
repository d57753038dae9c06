#include "bitfold/bitfold.hpp"
#include "cuda/device.hpp"

namespace bitfold {

std::string_view version() { return BITFOLD_VERSION; }

std::optional<std::string> cuda_unavailable_reason() {
  return cuda::unavailable_reason(cuda::Place::kCurrentDevice);
}

}  // namespace bitfold

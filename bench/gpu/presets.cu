#include "bitfold/extend.cuh"
#include "gpu/presets.hpp"

namespace bitfold::bench {

void register_patched_field() {
  register_kernels<Preset<Type::f32, Quantize, Lorenzo, Zigzag, Patches, FastLanes>>();
}
void register_differences() { register_kernels<OnLines<Preset<Type::u32, Delta, Zigzag, FastLanes>>>(); }
void register_second_differences() {
  register_kernels<OnLines<Preset<Type::u64, Delta, Delta, Fixed<Groups, 0>>>>();
}

}  // namespace bitfold::bench

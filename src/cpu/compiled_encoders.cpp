#include "bitfold/engine/host_tile.hpp"
#include "cpu/lookahead.hpp"
#include "format/stages.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/compiled_encoders.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/compiled_stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {

HWY_FLATTEN void CompiledStages::encode(SimdTile<std::uint32_t>& tile, const Program& program) {
  BuiltinStages::encode(tile, program);
}

HWY_FLATTEN void CompiledStages::encode(SimdTile<std::uint64_t>& tile, const Program& program) {
  BuiltinStages::encode(tile, program);
}

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

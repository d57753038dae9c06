// The built-in stages as functions, so that each SIMD target compiles them once for all of their callers.
#if defined(BITFOLD_CPU_COMPILED_STAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITFOLD_CPU_COMPILED_STAGES_INL
#undef BITFOLD_CPU_COMPILED_STAGES_INL
#else
#define BITFOLD_CPU_COMPILED_STAGES_INL
#endif

#include "cpu/simd_tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {

using RecordBuffer = std::array<std::uint32_t, 2 * kTileValues + kRecordSlackWords>;

struct CompiledStages : BuiltinStages {
  static void encode(SimdTile<std::uint32_t>& tile, const Program& program);
  static void encode(SimdTile<std::uint64_t>& tile, const Program& program);
  static void decode(SimdTile<std::uint32_t>& tile, const Program& program);
  static void decode(SimdTile<std::uint64_t>& tile, const Program& program);
};

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

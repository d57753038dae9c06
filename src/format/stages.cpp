#include "format/stages.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bitfold {
namespace {

std::uint32_t setting_mask(const Parameter& parameter) {
  return std::bit_ceil(static_cast<std::uint32_t>(parameter.values.size())) - 1;
}

bool has_legal_settings(const StageInfo& stage, std::uint32_t settings) {
  for (const Parameter& parameter : stage.parameters) {
    if (setting_of(parameter, settings) >= parameter.values.size()) return false;
    settings &= ~(setting_mask(parameter) << parameter.shift);
  }
  return settings == 0;
}

}  // namespace

std::span<const StageInfo> all_stages() {
  static const std::vector<StageInfo> stages = [] {
    std::vector<StageInfo> list;
    BuiltinStages::for_each_stage([&]<class Stage>(Stage) {
      list.push_back({Stage::kId, Stage::kName, Stage::kTakes, Stage::kGives, Stage::kBound,
                      Stage::kParameters, Stage::accepts, Stage::kIsCostly});
    });
    return list;
  }();
  return stages;
}

const StageInfo* find_stage(unsigned id) {
  const auto stages = all_stages();
  const auto found = std::ranges::find(stages, id, &StageInfo::id);
  return found != stages.end() ? &*found : nullptr;
}

unsigned setting_of(const Parameter& parameter, std::uint32_t settings) {
  return settings >> parameter.shift & setting_mask(parameter);
}

StageCode with_setting(StageCode code, const Parameter& parameter, unsigned index) {
  return StageCode::of(code.id(), (code.settings() & ~(setting_mask(parameter) << parameter.shift)) |
                                      index << parameter.shift);
}

std::optional<ProgramFault> find_fault(const Program& program, Type type, Bound::Kind bound) {
  Flow flow = is_float(type) ? Flow::floats : Flow::words;
  for (unsigned i = 0; i < program.size; ++i) {
    const StageInfo& stage = *find_stage(program.stages[i].id());
    const auto fault = [&](const std::string& text) {
      return ProgramFault{i, std::string(stage.name) + " " + text};
    };
    if (flow == Flow::nothing) return fault("cannot follow a packer");
    if (stage.takes == Flow::floats && flow != Flow::floats) {
      return fault(i == 0 ? "needs floats, and the array is " + std::string(type_name(type))
                          : "must come first");
    }
    if (!stage.accepts(type)) return fault("does not take " + std::string(type_name(type)));
    if (stage.bound != Bound::Kind::lossless && stage.bound != bound) {
      return fault(stage.bound == Bound::Kind::absolute ? "needs an absolute or range bound"
                                                        : "needs a pointwise bound");
    }
    if (!has_legal_settings(stage, program.stages[i].settings())) return fault("has unknown settings");
    flow = stage.gives;
    if (i + 1 == program.size && flow != Flow::nothing)
      return fault("must be followed by a packer, such as groups");
  }
  return std::nullopt;
}

void check_bound(const Bound& bound, Type type) {
  if (bound.kind > Bound::Kind::pointwise || (bound.kind == Bound::Kind::lossless && bound.value != 0)) {
    throw Error(Status::invalid_argument, "the error bound has a value but no known kind");
  }
  if (!std::isfinite(bound.value) || bound.value < 0) {
    throw Error(Status::invalid_argument, "an error bound must be finite and not negative");
  }
  if (bound.kind != Bound::Kind::lossless && !is_float(type)) {
    throw Error(Status::invalid_argument,
                "an error bound needs floats, and the array is " + std::string(type_name(type)));
  }
}

void prepare_bound(Bound::Kind kind, Type type, Precision& precision) {
  BuiltinStages::for_each_stage([&]<class Stage>(Stage) {
    if constexpr (Stage::kBound != Bound::Kind::lossless) {
      if (kind != Stage::kBound) return;
      with_any_float(type, [&](auto layout) { Stage::template prepare<decltype(layout)>(precision); });
    }
  });
}

}  // namespace bitfold

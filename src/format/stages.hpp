// Stages' settings, and the rules that a pipeline must follow.
#pragma once

#include "bitfold/stages/registry.hpp"
#include "format/stage_table.hpp"

namespace bitfold {

/// The index of the value that `settings` holds for `parameter`.
unsigned setting_of(const Parameter& parameter, std::uint32_t settings);
inline constexpr std::string_view kAutoSides = "auto";
/// Slowest first, without leading ones.
std::string sides_text(Xyz sides);
/// The value with that index, as pipeline text has it.
std::string value_text(const Parameter& parameter, unsigned index);

StageCode with_setting(StageCode code, const Parameter& parameter, unsigned index);

inline StageCode step_of(const StageInfo& stage, Step step) {
  return StageCode::of(stage.id, static_cast<std::uint32_t>(step));
}

struct ProgramFault {
  unsigned stage;  ///< Its place in the program, or more if the fault is none of theirs.
  std::string message;
};

/// Where a program is to run.
struct Context {
  Type type;
  Bound::Kind bound;
  bool gets_values;  ///< And not codes.
  bool is_line;
  bool is_read_by_point = false;
};

/// The first reason why a program of known stages cannot run there.
std::optional<ProgramFault> find_fault(const Program& program, const Context& context);

/// Throws unless the bound makes sense for the type.
void check_bound(const Bound& bound, Type type);

/// The stage that applies this kind of bound, if any, supplies these.
void prepare_bound(Bound::Kind kind, Type type, Precision& precision);

template <class Stage>
BITFOLD_FN bool is_legal_step_for(Bound::Kind kind, Type type, std::uint64_t step) {
  bool is_legal = false;
  if constexpr (Stage::kBound != Bound::Kind::lossless) {
    if (kind != Stage::kBound) return false;
    with_any_float(type,
                   [&](auto layout) { is_legal = Stage::template is_legal_step<decltype(layout)>(step); });
  }
  return is_legal;
}

template <class... Stages>
BITFOLD_FN bool is_legal_step_among(Interpreter<Stages...> /*stages*/, Bound::Kind kind, Type type,
                                    std::uint64_t step) {
  return (is_legal_step_for<Stages>(kind, type, step) || ...);
}

BITFOLD_FN bool is_legal_step(Bound::Kind kind, Type type, std::uint64_t step) {
  return kind == Bound::Kind::lossless ? step == 0 : is_legal_step_among(BuiltinStages{}, kind, type, step);
}

}  // namespace bitfold

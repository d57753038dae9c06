// The stages that this process knows: the built-in ones, and then those that its user has registered.
#pragma once

#include "bitfold/engine/stage_info.hpp"

namespace bitfold {

inline constexpr std::size_t kMaxStageNameBytes = 16;

/// Entries never move or change, so other threads may add to the table meanwhile.
std::span<const StageInfo> all_stages();
const StageInfo* find_stage(unsigned id);

/// Whether a user's stage can be called so. Such a name is safe to print.
bool is_stage_name(std::string_view name);

/// Does nothing if the stage is there already. Throws if another has its name or number.
void add_to_stage_table(const StageInfo& stage);

}  // namespace bitfold

// The value of --region: NumPy's slice syntax, without steps.
#pragma once

#include "bitfold/types.hpp"

namespace bitfold::cli {

/// What is taken from one axis. Negative positions count from its end.
struct Slice {
  std::string text{};
  std::optional<std::int64_t> begin{};
  std::optional<std::int64_t> end{};
  std::optional<std::int64_t> step{};
  bool is_index = false;  ///< `begin` alone, which drops the axis from the result.
};

/// The slices before "...", and those after it.
struct Selection {
  std::vector<Slice> leading;
  std::vector<Slice> trailing;
};

Selection parse_selection(std::string_view text);

struct SelectedBox {
  Region region;
  ArraySpec spec;  ///< Of the result.
};

/// Throws, naming the axis, for a step and for a position outside the array, which NumPy would clip.
SelectedBox select(const Selection& selection, const ArraySpec& spec);

}  // namespace bitfold::cli

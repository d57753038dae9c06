// Outcomes in words.
#pragma once

#include <functional>

#include "bare/recipe.hpp"

namespace bitfold::bare {

/// What comes before a slab that is coded as a stream of its own, and whether anything follows it.
struct Origin {
  std::uint64_t first_value = 0;
  std::uint64_t first_block = 0;
  std::uint64_t other_bytes = 0;  ///< Of the whole stream, up to the slab's end, less the slab's own.
  bool is_last = true;
};

/// Throws the error that `outcome` reports, if any. `recipe` is the whole array's. `value_at` gives the
/// slab's values, where they are at hand.
void check_outcome(const Recipe& recipe, const Outcome& outcome, const Origin& origin = {},
                   const std::function<double(std::uint64_t)>& value_at = {});

/// Throws where the size alone shows that a stream is wrong.
void check_stream_size(const Recipe& recipe, std::uint64_t bytes);

/// `needed` is exact if `is_exact`, and otherwise the least that the stream could have.
[[noreturn]] void refuse_size(const Recipe& recipe, std::uint64_t given, std::uint64_t needed, bool is_exact);
[[noreturn]] void refuse_rest(const Recipe& recipe, std::uint64_t needed);
[[noreturn]] void refuse_count(const Recipe& recipe, std::optional<std::uint64_t> stored);

}  // namespace bitfold::bare

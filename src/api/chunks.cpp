#include "bitfold/chunks.hpp"

#include <algorithm>
#include <cmath>

namespace bitfold {
namespace {

/// The least or the greatest value, if it is the only one or lies many bounds from the next.
std::optional<double> outlying_extreme(std::vector<double> witnesses, Bound bound) {
  constexpr double kLeastGapInBounds = 16;
  std::ranges::sort(witnesses);
  witnesses.erase(std::unique(witnesses.begin(), witnesses.end()), witnesses.end());
  if (witnesses.empty()) return std::nullopt;
  if (witnesses.size() == 1) return witnesses.front();
  const double low_gap = witnesses[1] - witnesses.front();
  const double high_gap = witnesses.back() - witnesses[witnesses.size() - 2];
  const bool is_low =
      low_gap != high_gap ? low_gap > high_gap : std::abs(witnesses.front()) > std::abs(witnesses.back());
  const double extreme = is_low ? witnesses.front() : witnesses.back();
  const double error = bound.value * (bound.kind == Bound::Kind::pointwise ? std::abs(extreme) : 1);
  const double least_gap = std::min(kLeastGapInBounds * error, std::max(error, std::abs(extreme) / 2));
  return std::max(low_gap, high_gap) > least_gap ? std::optional(extreme) : std::nullopt;
}

}  // namespace

Options chunk_options(const ArrayView& chunk, Options options, const Execution& execution) {
  if (options.bound.kind == Bound::Kind::range) {
    throw Error(Status::invalid_argument,
                "a chunk takes no range bound: resolve it for the whole array, and give the absolute bound");
  }
  if (!is_float(chunk.spec.type) || options.bound.value == 0) return {.pipeline = options.pipeline};
  const double fill = options.fill_value.value_or(0);
  if (fill == 0 || !std::isfinite(fill))
    options.fill_value = outlying_extreme(range_witnesses(chunk, {}, execution), options.bound);
  return options;
}

}  // namespace bitfold

#include "selection.hpp"

#include "io/text.hpp"
#include "option_values.hpp"

namespace bitfold::cli {
namespace {

Slice parse_slice(std::string_view text) {
  const auto parts = split(text, ':');
  if (text.empty() || parts.size() > 3) {
    throw Error(Status::invalid_argument, io::in_quotes(text) + " is not an index or a slice like 10:20");
  }
  const auto part = [&](std::size_t i) {
    return i < parts.size() && !parts[i].empty() ? std::optional(parse_integer(parts[i])) : std::nullopt;
  };
  return {std::string(text), part(0), part(1), part(2), parts.size() == 1};
}

Interval resolve(const Slice& slice, std::size_t axis, std::uint64_t extent) {
  const auto refusal = [&](const std::string& reason) {
    return Error(Status::invalid_argument, "--region: " + io::in_quotes(slice.text) + " on axis " +
                                               std::to_string(axis) + ' ' + reason);
  };
  const auto position = [&](std::int64_t index) {
    // A negative index that reaches past the start wraps to a huge one.
    const std::uint64_t result = static_cast<std::uint64_t>(index) + (index < 0 ? extent : 0);
    if (result > extent || (slice.is_index && result == extent)) {
      throw refusal("is out of range: the axis has length " + std::to_string(extent));
    }
    return result;
  };
  if (slice.step.value_or(1) != 1) throw refusal("has a step, which is not supported");
  const std::uint64_t begin = slice.begin ? position(*slice.begin) : 0;
  if (slice.is_index) return {begin, begin + 1};
  const std::uint64_t end = slice.end ? position(*slice.end) : extent;
  if (end < begin) throw refusal("ends before it begins");
  return {begin, end};
}

}  // namespace

Selection parse_selection(std::string_view text) {
  Selection selection;
  bool past_ellipsis = false;
  for (const std::string_view item : list_items(text, "[]")) {
    if (item != "...") {
      (past_ellipsis ? selection.trailing : selection.leading).push_back(parse_slice(item));
    } else if (std::exchange(past_ellipsis, true)) {
      throw Error(Status::invalid_argument, "'...' may stand only once");
    }
  }
  return selection;
}

SelectedBox select(const Selection& selection, const ArraySpec& spec) {
  const std::size_t rank = spec.shape.size();
  const std::size_t given = selection.leading.size() + selection.trailing.size();
  if (given > rank) {
    throw Error(Status::invalid_argument, "--region: there is no axis " + std::to_string(rank) +
                                              " in an array of shape " + io::shape_text(spec.shape));
  }
  std::vector<Slice> slices = selection.leading;
  slices.resize(rank - selection.trailing.size());
  slices.insert(slices.end(), selection.trailing.begin(), selection.trailing.end());

  SelectedBox box{{}, {spec.type, {}, spec.time_unit}};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Interval interval = resolve(slices[axis], axis, spec.shape[axis]);
    box.region.push_back(interval);
    if (!slices[axis].is_index) box.spec.shape.push_back(interval.end - interval.begin);
  }
  return box;
}

}  // namespace bitfold::cli

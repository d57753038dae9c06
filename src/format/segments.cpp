#include "format/segments.hpp"

#include <bit>

#include "bitfold/engine/portable.hpp"

namespace bitfold {

Segmentation::Segmentation(const ArraySpec& spec)
    : type_(spec.type), is_nullable_(spec.nullable), shape_(spec.shape), value_count_(spec.value_count()) {
  const std::uint64_t most_values = kMaxSegmentBytes / type_bytes(type_);
  if (value_count_ <= most_values) return;
  cut_axis_ = shape_.size() - 1;
  while (slice_values_ * shape_[cut_axis_] <= most_values) slice_values_ *= shape_[cut_axis_--];
  // A power of two, so that cuts fall between tiles.
  segment_slices_ = std::bit_floor(most_values / slice_values_);
  cuts_per_axis_ = divide_up(shape_[cut_axis_], segment_slices_);
  count_ = static_cast<std::uint32_t>(value_count_ / slice_values_ / shape_[cut_axis_] * cuts_per_axis_);
}

std::uint32_t Segmentation::number_of(std::uint64_t value) const {
  if (segment_slices_ == 0) return 0;
  const std::uint64_t slice = value / slice_values_;
  return static_cast<std::uint32_t>(slice / shape_[cut_axis_] * cuts_per_axis_ +
                                    slice % shape_[cut_axis_] / segment_slices_);
}

Segment Segmentation::operator[](std::uint32_t number) const {
  Segment segment{
      number, type_, is_nullable_, Shape(shape_.size()), shape_, 0, static_cast<std::uint32_t>(value_count_)};
  if (segment_slices_ == 0) return segment;
  std::uint64_t outer = number / cuts_per_axis_;
  const std::uint64_t first_slice = number % cuts_per_axis_ * segment_slices_;
  segment.origin[cut_axis_] = first_slice;
  segment.shape[cut_axis_] = lesser(segment_slices_, shape_[cut_axis_] - first_slice);
  segment.first_value = (outer * shape_[cut_axis_] + first_slice) * slice_values_;
  segment.value_count = static_cast<std::uint32_t>(segment.shape[cut_axis_] * slice_values_);
  for (std::size_t axis = cut_axis_; axis-- > 0;) {
    segment.origin[axis] = outer % shape_[axis];
    segment.shape[axis] = 1;
    outer /= shape_[axis];
  }
  return segment;
}

}  // namespace bitfold

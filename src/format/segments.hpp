// How an array falls into segments. It follows from type and shape alone.
#pragma once

#include "bitfold/types.hpp"

namespace bitfold {

inline constexpr std::uint64_t kMaxSegmentBytes = std::uint64_t{64} << 20;

/// A box of the array that is also one stretch of its memory.
struct Segment {
  std::uint32_t number = 0;
  Type type = Type::u8;
  bool is_nullable = false;
  Shape origin;
  Shape shape;  ///< Of the array's rank.
  std::uint64_t first_value = 0;
  std::uint32_t value_count = 0;

  /// A whole array of one axis.
  static Segment line(Type type, std::uint32_t value_count) {
    return {0, type, false, {0}, {value_count}, 0, value_count};
  }

  [[nodiscard]] std::uint64_t first_byte() const { return first_value * type_bytes(type); }
  [[nodiscard]] std::uint64_t byte_count() const { return value_count * type_bytes(type); }
};

/// Cuts the slowest axis whose slices fit in a segment. An empty array has one empty segment.
class Segmentation {
 public:
  explicit Segmentation(const ArraySpec& spec);

  [[nodiscard]] std::uint32_t size() const { return count_; }
  Segment operator[](std::uint32_t number) const;
  /// Of the segment that has this value of the array.
  [[nodiscard]] std::uint32_t number_of(std::uint64_t value) const;

 private:
  Type type_;
  bool is_nullable_;
  Shape shape_;
  std::uint64_t value_count_;
  std::size_t cut_axis_ = 0;
  std::uint64_t slice_values_ = 1;    ///< In one index of the cut axis.
  std::uint64_t segment_slices_ = 0;  ///< 0 if the array is one segment.
  std::uint64_t cuts_per_axis_ = 1;
  std::uint32_t count_ = 1;
};

}  // namespace bitfold

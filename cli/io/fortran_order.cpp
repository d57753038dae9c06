// The array moves a box at a time. A box is whole along the first axes and along the last, as far as its
// volume allows, so it lies in long runs in both orders: about the square root of that volume, however
// large the array is.
#include "io/fortran_order.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include "io/words.hpp"

namespace bitfold::io {
namespace {

constexpr std::uint64_t kBoxBytes = 32 << 20;

using Strides = std::vector<std::uint64_t>;

std::uint64_t volume(std::span<const std::uint64_t> extents) {
  return std::reduce(extents.begin(), extents.end(), std::uint64_t{1}, std::multiplies{});
}

Shape reversed(Shape extents) {
  std::ranges::reverse(extents);
  return extents;
}

Strides fortran_strides(const Shape& extents) {
  Strides strides(extents.size());
  std::exclusive_scan(extents.begin(), extents.end(), strides.begin(), std::uint64_t{1}, std::multiplies{});
  return strides;
}

Strides c_strides(const Shape& extents) { return reversed(fortran_strides(reversed(extents))); }

/// Calls `visit(a, b)` with each grid point's offsets under two sets of strides, first axis fastest.
template <class Visit>
void for_each_point(const Shape& extents, const Strides& a_strides, const Strides& b_strides, Visit visit) {
  std::array<std::uint64_t, kMaxRank> index;
  std::fill_n(index.begin(), extents.size(), 0);
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  for (;;) {
    visit(a, b);
    std::size_t axis = 0;
    for (; axis < extents.size() && index[axis] + 1 == extents[axis]; ++axis) {
      a -= index[axis] * a_strides[axis];
      b -= index[axis] * b_strides[axis];
      index[axis] = 0;
    }
    if (axis == extents.size()) return;
    ++index[axis];
    a += a_strides[axis];
    b += b_strides[axis];
  }
}

/// The values of a box that follow each other in Fortran order: it is whole on all axes before `last_axis`.
struct Run {
  std::size_t last_axis = 0;
  std::uint64_t value_count = 0;
};

Run fortran_run(const Shape& box, const Shape& shape) {
  std::size_t axis = 0;
  while (axis + 1 < box.size() && box[axis] == shape[axis]) ++axis;
  return {axis, volume(std::span(box).first(axis + 1))};
}

/// Doubles the shorter of its two runs until the box is full.
Shape choose_box(const Shape& shape, std::uint64_t max_value_count) {
  Shape box(shape.size(), 1);
  while (box != shape) {
    const Run in = fortran_run(box, shape);
    const Run out = fortran_run(reversed(box), reversed(shape));
    const std::size_t axis = in.value_count < out.value_count ? in.last_axis : box.size() - 1 - out.last_axis;
    const std::uint64_t extent = std::min(2 * box[axis], shape[axis]);
    if (volume(box) / box[axis] * extent > max_value_count) break;
    box[axis] = extent;
  }
  return box;
}

/// Calls `move(offset, bytes)` for each run of a box in a Fortran-order array, where `buffer` holds the box
/// alone. With all axes reversed, the same serves C order.
template <class Move>
void for_each_run(const Shape& shape, const Shape& origin, Shape box, std::size_t value_bytes,
                  std::byte* buffer, Move move) {
  const Strides in_array = fortran_strides(shape);
  const Strides in_buffer = fortran_strides(box);
  const std::uint64_t start =
      std::inner_product(origin.begin(), origin.end(), in_array.begin(), std::uint64_t{0});
  const Run run = fortran_run(box, shape);
  std::fill_n(box.begin(), run.last_axis + 1, 1);
  for_each_point(box, in_array, in_buffer, [&](std::uint64_t array_offset, std::uint64_t buffer_offset) {
    move((start + array_offset) * value_bytes,
         std::span(buffer + buffer_offset * value_bytes, run.value_count * value_bytes));
  });
}

/// Reorders a box in memory. It halves the box until both sides of a piece fit in the cache.
template <std::size_t kValueBytes>
class BoxTransposer {
 public:
  explicit BoxTransposer(const Shape& box)
      : piece_(box), from_strides_(fortran_strides(box)), to_strides_(c_strides(box)) {}

  void copy(const std::byte* from, std::byte* to) {
    constexpr std::uint64_t kPieceValueCount = 512;
    if (volume(piece_) <= kPieceValueCount) return copy_piece(from, to);
    const std::size_t axis = axis_to_halve();
    const std::uint64_t extent = piece_[axis];
    const std::uint64_t half = extent / 2;
    piece_[axis] = half;
    copy(from, to);
    piece_[axis] = extent - half;
    copy(from + half * from_strides_[axis] * kValueBytes, to + half * to_strides_[axis] * kValueBytes);
    piece_[axis] = extent;
  }

 private:
  /// The axis whose halves lie furthest apart in both orders, so that they share the fewest cache lines.
  [[nodiscard]] std::size_t axis_to_halve() const {
    std::size_t best = 0;
    std::uint64_t best_distance = 0;
    for (std::size_t axis = 0; axis < piece_.size(); ++axis) {
      const std::uint64_t distance = piece_[axis] / 2 * std::min(from_strides_[axis], to_strides_[axis]);
      if (distance > best_distance) {
        best = axis;
        best_distance = distance;
      }
    }
    return best;
  }

  void copy_piece(const std::byte* from, std::byte* to) {
    const auto inner = static_cast<std::size_t>(std::ranges::max_element(piece_) - piece_.begin());
    const std::uint64_t count = piece_[inner];
    const std::uint64_t from_step = from_strides_[inner];
    const std::uint64_t to_step = to_strides_[inner];
    piece_[inner] = 1;
    for_each_point(piece_, from_strides_, to_strides_, [=](std::uint64_t a, std::uint64_t b) {
      for (std::uint64_t i = 0; i < count; ++i) {
        std::memcpy(to + (b + i * to_step) * kValueBytes, from + (a + i * from_step) * kValueBytes,
                    kValueBytes);
      }
    });
    piece_[inner] = count;
  }

  Shape piece_;
  Strides from_strides_;
  Strides to_strides_;
};

/// Steps in C order, so that each box continues the runs that the last one wrote. False after the last box.
bool next_origin(Shape& origin, const Shape& box, const Shape& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    origin[axis] += box[axis];
    if (origin[axis] < shape[axis]) return true;
    origin[axis] = 0;
  }
  return false;
}

}  // namespace

bool orders_differ(const Shape& shape) {
  return std::ranges::count(shape, 0U) == 0 && std::ssize(shape) - std::ranges::count(shape, 1U) > 1;
}

File to_c_order(const ReadAt& read_fortran, const ArraySpec& spec, const OnProgress& on_progress) {
  Shape shape = spec.shape;
  std::erase(shape, 1U);
  const std::size_t value_bytes = type_bytes(spec.type);
  const Shape full_box = choose_box(shape, kBoxBytes / value_bytes);
  const auto from = std::make_unique_for_overwrite<std::byte[]>(volume(full_box) * value_bytes);
  const auto to = std::make_unique_for_overwrite<std::byte[]>(volume(full_box) * value_bytes);

  File result = File::scratch(spec.byte_count());
  std::uint64_t done_bytes = 0;
  Shape origin(shape.size(), 0);
  do {
    Shape box = full_box;
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      box[axis] = std::min(box[axis], shape[axis] - origin[axis]);
    for_each_run(shape, origin, box, value_bytes, from.get(), std::cref(read_fortran));
    visit_word(value_bytes, [&](auto word) { BoxTransposer<sizeof word>(box).copy(from.get(), to.get()); });
    for_each_run(reversed(shape), reversed(origin), reversed(box), value_bytes, to.get(),
                 [&](std::uint64_t offset, std::span<std::byte> run) { result.write(run, offset); });
    done_bytes += volume(box) * value_bytes;
    if (on_progress) on_progress(done_bytes, spec.byte_count());
  } while (next_origin(origin, full_box, shape));
  return result;
}

}  // namespace bitfold::io

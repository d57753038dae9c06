// Quantising and tiled Lorenzo as a pass of their own, between an array and its residuals in memory. It takes
// cells of any shape. A thread's share is one line of one cell.
#pragma once

#include "bare/grid.hpp"
#include "bare/quantizer.hpp"

namespace bitfold::bare {

struct LineJob {
  Type type = Type::i32;
  Steps steps;
  Grid grid;

  [[nodiscard]] BITFOLD_FN std::uint64_t line_count() const {
    return grid.cells.volume() * grid.cell.y * grid.cell.z;
  }
  [[nodiscard]] BITFOLD_FN std::uint64_t residual_bytes() const {
    return grid.padded_count() * (type == Type::i16 ? 2 : 4);
  }
};

template <class Element>
using Residual = std::conditional_t<sizeof(Element) == 2, std::int16_t, std::int32_t>;

class CellLine {
 public:
  BITFOLD_FN CellLine(const Grid& grid, std::uint64_t number) : grid_(grid), number_(number) {
    const std::uint64_t cell = number / (grid.cell.y * grid.cell.z);
    const auto line = static_cast<unsigned>(number - cell * (grid.cell.y * grid.cell.z));
    const auto [first, inside] = grid.site(cell);
    start_ = {0, line % grid.cell.y, line / grid.cell.y};
    cell_first_ = first;
    length_ = start_.y < inside.y && start_.z < inside.z ? inside.x : 0;
  }

  template <class Element>
  BITFOLD_FN void encode(Quantizer<Element>& quantizer, const Element* values, Residual<Element>* residuals,
                         Outcome& outcome) const {
    const std::uint64_t first = cell_first_ + grid_.offset(start_);
    Residual<Element>* out = residuals + number_ * grid_.cell.x;
    quantizer.with_coder([&](auto code) {
      Xyz before = start_;
      std::uint32_t prediction = grid_.predicts && length_ > 0 && go_back(before, 1)
                                     ? code(values[cell_first_ + grid_.offset(before)])
                                     : 0;
      for (unsigned x = 0; x < length_; ++x) {
        const std::uint32_t word = code(values[first + x]);
        out[x] = static_cast<Residual<Element>>(word - prediction);
        prediction = grid_.predicts ? word : 0;
      }
    });
    for (unsigned x = length_; x < grid_.cell.x; ++x) out[x] = 0;
    if (BITFOLD_RARELY(quantizer.has_refused())) {
      for (unsigned x = 0; x < length_; ++x) quantizer.examine(values[first + x], first + x, outcome);
    }
  }

  template <class Element>
  BITFOLD_FN void decode(const Quantizer<Element>& quantizer, const Residual<Element>* residuals,
                         Element* values) const {
    const Residual<Element>* in = residuals + number_ * grid_.cell.x;
    const Xyz strides{1, grid_.cell.x, grid_.cell.x * grid_.cell.y};
    const Residual<Element>* cell = in - start_.dot(strides);
    std::uint32_t prediction = 0;
    for (Xyz before = start_; grid_.predicts && go_back(before, 1);)
      prediction += static_cast<std::uint32_t>(cell[before.dot(strides)]);
    const std::uint64_t first = cell_first_ + grid_.offset(start_);
    for (unsigned x = 0; x < length_; ++x) {
      const std::uint32_t word = prediction + static_cast<std::uint32_t>(in[x]);
      values[first + x] = quantizer.value(word);
      prediction = grid_.predicts ? word : 0;
    }
  }

 private:
  const Grid& grid_;
  std::uint64_t number_;
  Xyz start_;  ///< In its cell.
  std::uint64_t cell_first_;
  unsigned length_;  ///< Inside the array.
};

}  // namespace bitfold::bare

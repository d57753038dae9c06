// Boxes in pipeline text, slowest side first as shapes are: 1024, 32x32 or 4x8x32.
#pragma once

#include "bitfold/engine/cells.hpp"
#include "plan/pipeline_scanner.hpp"

namespace bitfold::syntax {

/// Fastest first.
template <class Number>
std::vector<Number> parse_sides(const Token& token) {
  std::vector<Number> sides;
  for (std::size_t begin = 0; begin <= token.text.size();) {
    const std::size_t end = std::min(token.text.find('x', begin), token.text.size());
    sides.insert(sides.begin(),
                 Token{token.text.substr(begin, end - begin), token.column + begin}.number<Number>());
    begin = end + 1;
  }
  return sides;
}

inline Xyz parse_cell(const Token& token) {
  std::vector<std::uint32_t> sides = parse_sides<std::uint32_t>(token);
  sides.resize(std::max<std::size_t>(sides.size(), 3), 1);
  const Xyz cell{sides[0], sides[1], sides[2]};
  if (sides.size() > 3 || !is_legal_cell(cell)) {
    fail(token.column, "this tile has up to three sides of 1 to " + std::to_string(kMaxCellSide) +
                           ", and at most " + std::to_string(kMaxCellValues) + " values");
  }
  return cell;
}

}  // namespace bitfold::syntax

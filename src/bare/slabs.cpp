#include "bare/slabs.hpp"

#include <numeric>
#include <utility>

namespace bitfold::bare {
namespace {

constexpr std::uint64_t kSlabBytes = 64 << 20;

}  // namespace

Slabs::Slabs(const Recipe& whole) : whole_(whole), most_(whole.grid.extent) {
  const Grid& grid = whole.grid;
  const std::uint64_t most_values = kSlabBytes / type_bytes(whole.type);
  if (grid.padded_count() <= most_values) return;
  const std::uint64_t unit = whole.packing.is_bp32() ? bp32::kGroupValues : whole.packing.cut.values;
  const auto padded = [&] { return Grid(most_, grid.cell, false).padded_count(); };
  for (const auto& [axis, side] : {std::pair(&Extents::z, grid.cell.z), std::pair(&Extents::y, grid.cell.y),
                                   std::pair(&Extents::x, grid.cell.x)}) {
    axis_ = axis;
    const std::uint64_t length = std::exchange(most_.*axis, 1);
    const std::uint64_t layer = padded();
    const bool is_stackable = length == 1 || (side == 1 && layer % unit == 0);
    if (axis != &Extents::x && layer > most_values && is_stackable) {
      stack_count_ *= length;
      continue;
    }
    const std::uint64_t layers = unit / std::gcd(unit, layer);
    most_.*axis = std::max<std::uint64_t>(most_values / (layers * layer), 1) * layers * side;
    stack_slabs_ = divide_up(length, most_.*axis);
    return;
  }
}

Slab Slabs::operator[](std::uint64_t number) const {
  const Grid& grid = whole_.grid;
  const auto box = [&](std::uint64_t length) {
    Extents extent = most_;
    extent.*axis_ = length;
    return Grid(extent, grid.cell, grid.predicts);
  };
  const std::uint64_t length = grid.extent.*axis_;
  const std::uint64_t first = number % stack_slabs_ * most_.*axis_;
  const std::uint64_t stack = number / stack_slabs_;
  Slab slab{whole_, {}};
  slab.recipe.grid = box(std::min(most_.*axis_, length - first));
  slab.origin.first_value = stack * box(length).extent.volume() + box(first).extent.volume();
  slab.origin.first_block =
      (stack * box(length).padded_count() + box(first).padded_count()) / whole_.packing.cut.values;
  slab.origin.is_last = number + 1 == size();
  return slab;
}

}  // namespace bitfold::bare

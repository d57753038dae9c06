#include "bare/recipe.hpp"

#include "bare/format_name.hpp"
#include "bare/stage_text.hpp"
#include "cpu/float_environment.hpp"
#include "format/refuse.hpp"
#include "format/stages.hpp"

namespace bitfold::bare {
namespace {

void check_type(const ArraySpec& spec, const Options& options, const Packing& packing) {
  const bool is_real = spec.type == Type::f32 || spec.type == Type::f64;
  const auto need = [&](bool fits, const std::string& types) {
    if (!fits)
      refuse(options.format + " takes " + types + ", and the array is " + std::string(type_name(spec.type)));
  };
  if (packing.is_bp32()) {
    need(spec.type == Type::u32 || spec.type == Type::i32, "u32 or i32");
  } else if (packing.layout == Layout::cuszp) {
    need(is_real, "f32 or f64");
  } else {
    need(is_real || spec.type == Type::i16 || spec.type == Type::i32, "i16, i32, f32 or f64");
  }
  if (spec.nullable) refuse("a bare stream cannot hold nulls");
}

Bound bound_of(Type type, const Options& options, const StageText& stages) {
  if (stages.bound && options.bound != Bound{} && options.bound != *stages.bound)
    refuse("two error bounds are given: one as an option, and one in the pipeline");
  const Bound bound = stages.bound.value_or(options.bound);
  check_bound(bound, type);
  if (bound.kind == Bound::Kind::pointwise)
    refuse("a bare stream cannot hold a pointwise bound; a frame can");
  if (is_float(type) && bound.value == 0) refuse(options.format + " needs an error bound above 0 for floats");
  return bound;
}

/// Any axes before the last two count as z.
Extents fold(const Shape& shape) {
  Extents extent;
  for (const std::uint64_t length : shape) extent = {length, extent.x, extent.y * extent.z};
  return extent;
}

Grid cuszp_grid(const ArraySpec& spec, const NamedFormat& format) {
  if (format.cuszp_rank == 1)
    return {{spec.value_count()}, {format.packing.cut.values, 1, 1}, format.cuszp_predicts};
  if (spec.shape.size() < 2) refuse("cuSZp's 2d and 3d modes need an array of two axes or more");
  if (spec.shape.back() % 4 != 0) {
    refuse("cuSZp's 2d and 3d modes mix up rows unless the last extent is a multiple of 4, and it is " +
           std::to_string(spec.shape.back()) + "; its 1d modes take any shape");
  }
  return {fold(spec.shape), default_cell(format.cuszp_rank), format.cuszp_predicts};
}

Grid grid_of(const ArraySpec& spec, const NamedFormat& format, const std::optional<CellRequest>& cells) {
  if (format.cuszp_rank > 0) return cuszp_grid(spec, format);
  if (!cells) return {{spec.value_count()}, {1, 1, 1}, false};
  const Shape& shape = cells->shape ? *cells->shape : spec.shape;
  return {fold(shape), cells->cell.value_or(default_cell(static_cast<unsigned>(shape.size()))),
          cells->predicts};
}

}  // namespace

Recipe Recipe::of(const ArraySpec& spec, const Options& options) {
  const NamedFormat format = parse_format(options.format);
  static_cast<void>(spec.value_count());
  check_type(spec, options, format.packing);
  const StageText stages = parse_stages(options.pipeline, spec, format.packing);
  Recipe recipe{options.format,
                spec.type,
                bound_of(spec.type, options, stages),
                {},
                grid_of(spec, format, stages.cells),
                format.packing};
  recipe.packing.word_bytes = spec.type == Type::i16 ? 2 : 4;
  const std::uint64_t most = recipe.packing.is_bp32() ? ~0U : kMaxValues;
  if (recipe.grid.padded_count() > most)
    refuse(options.format + " holds at most " + std::to_string(most) + " values, counting any padding");
  // Where the stream has the array's order, its shape makes no difference. Neither does that of no values.
  if (recipe.grid.keeps_order() || spec.value_count() == 0)
    recipe.grid = {{spec.value_count()}, {recipe.grid.cell.x, 1, 1}, recipe.grid.predicts};
  if (recipe.bound.kind == Bound::Kind::absolute) recipe.set_bound(recipe.bound.value);
  return recipe;
}

void Recipe::set_bound(double absolute) {
  const DefaultFloatEnvironment environment;
  bound = Bound::absolute(absolute);
  const auto set = [&]<class Real>(Real error) {
    steps = {2 * error, Real{0.5} / error};
    if (!std::isnormal(error) || !std::isnormal(static_cast<Real>(steps.inverse)))
      refuse("the error bound is too small or too large for a step in " + std::string(type_name(type)));
  };
  type == Type::f32 ? set(static_cast<float>(absolute)) : set(absolute);
  steps.rounds_as_cuszp = packing.layout == Layout::cuszp;
  // With five bits for a rate, cuSZp's outlier mode cannot hold every difference of two larger codes.
  steps.most = steps.rounds_as_cuszp && packing.selects_outliers ? 0x1p30 - 1 : 0x1p31 - 1;
}

void Recipe::check_resolved() const {
  if (bound.kind == Bound::Kind::range)
    refuse("a bare stream does not hold its range: give the absolute bound that compressing it reported");
}

Job Recipe::job(bool is_fused) const {
  Job job;
  job.packing = packing;
  job.value_count = grid.padded_count();
  job.value_before = value_before;
  job.type = packing.word_bytes == 2 ? Type::i16 : Type::i32;
  job.block_count = divide_up(job.value_count, packing.cut.values);
  job.first_payload =
      packing.first_head() +
      divide_up(job.block_count * packing.head_bytes(), packing.head_multiple) * packing.head_multiple;
  job.tile_count =
      static_cast<std::uint32_t>(greater<std::uint64_t>(divide_up(job.block_count, packing.cut.count), 1));
  if (packing.is_delta) job.predicted = CellBits::of({kTileValues, 1, 1});
  if (!is_fused) return job;
  job.type = type;
  job.steps = steps;
  job.grid = grid;
  job.value_count = grid.extent.volume();
  if (grid.predicts) job.predicted = CellBits::of(grid.cell);
  if (!grid.keeps_order()) job.gathered = CellBits::of(grid.cell);
  return job;
}

Passes Recipe::passes(bool may_fuse) const {
  const bool has_cells = grid.cell.volume() > 1;
  const LineJob lines{type, steps, grid};
  if (packing.layout == Layout::raw) return {lines, {}};
  const bool strands_hold_cells = packing.cut.is_regular() && CellBits::can_hold(grid.cell) &&
                                  (grid.keeps_order() || grid.cell.volume() >= kStrandValues);
  const bool is_fused = has_cells ? may_fuse && strands_hold_cells : may_fuse || !is_float(type);
  return {is_fused ? std::nullopt : std::optional(lines), job(is_fused)};
}

std::uint64_t Recipe::least_stream_bytes() const {
  if (packing.layout == Layout::raw) return max_stream_bytes();
  const Job blocks = job(false);
  return blocks.first_payload + (packing.is_interleaved() ? 4 * blocks.group_count() : 0);
}

std::uint64_t Recipe::max_stream_bytes() const {
  if (packing.layout == Layout::raw) return grid.padded_count() * packing.word_bytes;
  const unsigned planes = 8 * packing.word_bytes + (packing.is_bp32() ? 0 : 1);
  return least_stream_bytes() + job(false).block_count * planes * packing.cut.plane_bytes();
}

}  // namespace bitfold::bare

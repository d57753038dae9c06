#include "bare/stage_text.hpp"

#include "plan/pipeline_words.hpp"
#include "plan/sides_text.hpp"

namespace bitfold::bare {
namespace {

using syntax::Call, syntax::fail, syntax::Token;

void read_quantize(const Call& call, const ArraySpec& spec, StageText& stages) {
  if (!is_float(spec.type))
    fail(call.name.column, "quantize needs floats, and the array is " + std::string(type_name(spec.type)));
  for (const auto& [key, value] : call.arguments) {
    if (stages.bound) fail(key.column, "two error bounds are given");
    stages.bound = {kBoundKeys[key.one_of(std::span(kBoundKeys).first(2), "parameter", &BoundKey::name)].kind,
                    value.number<double>()};
  }
}

Shape parse_shape(const Token& token, std::uint64_t value_count) {
  Shape shape = syntax::parse_sides<std::uint64_t>(token);
  std::ranges::reverse(shape);
  long double volume = 1;
  for (const std::uint64_t extent : shape) volume *= extent;
  if (shape.size() > 3 || volume != value_count) {
    fail(token.column, "the shape must have up to three extents, and the array's " +
                           std::to_string(value_count) + " values");
  }
  return shape;
}

CellRequest read_cells(const Call& call, const ArraySpec& spec) {
  constexpr std::array<std::string_view, 3> kKeys{"tile", "predict", "shape"};
  CellRequest cells;
  for (const auto& [key, value] : call.arguments) {
    switch (key.one_of(kKeys, "parameter")) {
      case 0: cells.cell = syntax::parse_cell(value); break;
      case 1: cells.predicts = value.one_of(kFlags, "value") == 1; break;
      default: cells.shape = parse_shape(value, spec.value_count());
    }
  }
  return cells;
}

void check_planes(const Call& call, const Packing& packing) {
  constexpr std::array<std::string_view, 2> kKeys{"block", "outlier"};
  if (packing.layout != Layout::planes) fail(call.name.column, "planes needs the format planes");
  for (const auto& [key, value] : call.arguments) {
    const bool agrees = key.one_of(kKeys, "parameter") == 0
                            ? value.number<std::uint32_t>() == packing.cut.values
                            : (value.one_of(kFlags, "value") == 1) == packing.selects_outliers;
    if (!agrees) fail(value.column, key.quoted() + " is not as the format has it");
  }
}

}  // namespace

StageText parse_stages(std::string_view text, const ArraySpec& spec, const Packing& packing) {
  constexpr std::array<std::string_view, 3> kNames{"quantize", "tiled_lorenzo", "planes"};
  StageText stages;
  unsigned earliest = 0;
  for (const Call& call : syntax::calls_of(text)) {
    if (packing.layout != Layout::planes && packing.layout != Layout::raw)
      fail(call.name.column, "only the formats planes and raw take a pipeline");
    const unsigned place = call.name.one_of(kNames, "stage for a bare stream");
    if (place < earliest)
      fail(call.name.column, "the stages come once each, as in quantize | tiled_lorenzo | planes");
    earliest = place + 1;
    switch (place) {
      case 0: read_quantize(call, spec, stages); break;
      case 1: stages.cells = read_cells(call, spec); break;
      default: check_planes(call, packing);
    }
  }
  return stages;
}

}  // namespace bitfold::bare

#include <algorithm>

#include "bitfold/pipeline.hpp"
#include "format/stages.hpp"
#include "plan/pipeline_words.hpp"

namespace bitfold {

PipelineBuilder::Argument::Argument(std::string_view its_name, double number)
    : Argument(its_name, shortest_text(number)) {}

PipelineBuilder PipelineBuilder::then(std::string_view stage, const Arguments& arguments) const {
  std::string list;
  for (const auto& [name, value] : arguments) {
    if (!value.empty()) list.append(list.empty() ? "(" : ", ").append(name).append("=").append(value);
  }
  PipelineBuilder longer = *this;
  longer.text_.append(text_.empty() ? "" : " | ").append(stage).append(list).append(list.empty() ? "" : ")");
  return longer;
}

PipelineBuilder PipelineBuilder::tiles(const Shape& sides, Arguments arguments) const {
  std::string shape;
  for (const std::uint64_t side : sides) shape.append(shape.empty() ? "" : "x").append(std::to_string(side));
  arguments.emplace(arguments.begin(), kTilesKeys.front(), shape);
  return then(kTilesName, arguments);
}

PipelineBuilder PipelineBuilder::quantize(Bound bound) const {
  check_bound(bound, Type::f64);
  if (bound.kind == Bound::Kind::lossless) return *this;
  const BoundKey& key = *std::ranges::find(kBoundKeys, bound.kind, &BoundKey::kind);
  return then(key.applied_as == Quantize::kBound ? Quantize::kName : LogQuantize::kName,
              {{key.name, bound.value}});
}

PipelineBuilder PipelineBuilder::dict(const PipelineBuilder& values,
                                      std::optional<std::uint64_t> entries) const {
  return then(kDictionaryName, {{kDictionaryKeys.front(), entries ? std::to_string(*entries) : ""},
                                {kDictionaryChild, values}});
}

PipelineBuilder PipelineBuilder::runs(const PipelineBuilder& ends) const {
  return then<Runs>({{Runs::kChild, ends}});
}

}  // namespace bitfold

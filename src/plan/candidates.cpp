#include "plan/candidates.hpp"

#include <algorithm>

namespace bitfold {
namespace {

/// Folds beyond the last few axes differ little from the flat layout.
constexpr std::size_t kMaxFolds = 3;
/// A last axis of up to this many values would leave half of every row of a tile empty.
constexpr std::uint64_t kThinExtent = kLanes / 2;

/// The side, at most 2^most, that just covers an extent.
std::uint32_t side_log2(std::uint64_t extent, unsigned most) {
  return std::min(bit_length(extent - 1), most);
}

TileShape plane(std::uint32_t y_log2) { return {kTileValuesLog2 - y_log2, y_log2}; }

/// A place to part x from the axes before it.
struct Fold {
  std::uint32_t axes;
  std::uint64_t extent;
};

std::vector<Fold> folds_of(const Segment& segment) {
  std::vector<Fold> folds;
  std::uint64_t extent = 1;
  for (std::uint32_t axes = 1; axes < segment.shape.size() && folds.size() < kMaxFolds; ++axes) {
    const std::uint64_t length = segment.shape[segment.shape.size() - axes];
    extent *= length;
    if (length > 1 && extent < segment.value_count) folds.push_back({axes, extent});
  }
  return folds;
}

std::vector<TileLayout> layouts_for(const Segment& segment) {
  const auto rank = static_cast<std::uint32_t>(segment.shape.size());
  const std::vector<Fold> folds = folds_of(segment);
  std::vector<TileLayout> layouts;
  const auto add = [&](const TileLayout& layout) {
    if (std::ranges::count(layouts, layout) == 0 && tiling_of(segment, layout)) layouts.push_back(layout);
  };
  const auto first_wide =
      std::ranges::find_if(folds, [](const Fold& fold) { return fold.extent > kThinExtent; });
  if (folds.end() - first_wide >= 2) {
    const Fold& x = first_wide[0];
    const Fold& xy = first_wide[1];
    const std::uint32_t z_log2 = side_log2(segment.value_count / xy.extent, 2);
    const std::uint32_t y_log2 = side_log2(xy.extent / x.extent, 5 - z_log2);
    add({{kTileValuesLog2 - y_log2 - z_log2, y_log2}, x.axes, xy.axes - x.axes, false});
  }
  for (const Fold& fold : folds) {
    const std::uint64_t line_count = segment.value_count / fold.extent;
    if (fold.extent > kThinExtent) {
      add({plane(side_log2(line_count, 5)), fold.axes, rank - fold.axes, false});
      if (fold.extent > kLanes) add({plane(side_log2(line_count, 4)), fold.axes, rank - fold.axes, false});
    } else {
      add({plane(0), fold.axes, rank - fold.axes, true});
      add({plane(side_log2(fold.extent, 4)), fold.axes, rank - fold.axes, true});
    }
  }
  add(TileLayout::flat(rank));
  return layouts;
}

bool runs_only_on_lines(const StageRequests& stages) {
  return any_stage(stages, [](const StageInfo& stage) { return stage.needs_line; });
}

Contender for_lines(std::string_view text) { return {*parse_pipeline(text).stages, false}; }
Contender for_boxes(std::string_view text) { return {*parse_pipeline(text).stages, true}; }

}  // namespace

Roster default_roster(Type type, Bound::Kind bound) {
  static const Roster absolute{for_boxes("quantize | lorenzo | groups(words=signed)")};
  static const Roster pointwise{for_boxes("log_quantize | lorenzo | groups(words=signed)")};
  static const Roster integers{for_lines("for | lanes"),
                               for_lines("for | patches | lanes"),
                               for_lines("groups"),
                               for_lines("for | groups(words=unsigned)"),
                               for_boxes("lorenzo | groups(words=signed)"),
                               for_lines("delta | for | patches | lanes"),
                               for_lines("factor | for | patches | lanes"),
                               for_lines("factor | lorenzo(axes=all) | groups(words=signed)"),
                               for_lines("runs | for | lanes")};
  static const Roster floats{for_lines("alp | for | patches | lanes"),
                             for_lines("alp | groups(words=signed)"),
                             for_lines("alp | for | groups(words=unsigned)"),
                             for_lines("alp_rd | lanes"),
                             for_lines("for | lanes"),
                             for_boxes("lorenzo | groups(words=signed)"),
                             for_boxes("alp | lorenzo(axes=all) | groups(words=signed)"),
                             for_lines("factor | lorenzo(axes=all) | groups(words=signed)"),
                             for_lines("runs | alp | for | lanes")};
  if (bound != Bound::Kind::lossless) return bound == Bound::Kind::absolute ? absolute : pointwise;
  return type == Type::f32 || type == Type::f64 ? floats : integers;
}

Roster code_roster() {
  static const Roster roster{for_lines("lanes"), for_lines("for | groups(words=unsigned)"),
                             for_lines("lorenzo(axes=all) | groups(words=signed)"),
                             for_lines("runs | for | lanes")};
  return roster;
}

Roster entry_roster(const Segment& segment, std::uint32_t capacity) {
  // Entries rise, and tiles of a large table have no exceptions, which would slow the reading of one.
  static const Roster large{for_lines("for | lanes"), for_lines("factor | for | lanes")};
  static const Roster integers{for_lines("for | lanes"), for_lines("delta | groups(words=unsigned)"),
                               for_lines("factor | delta | for | patches | lanes")};
  static const Roster floats{for_lines("for | lanes"), for_lines("delta | groups(words=unsigned)"),
                             for_lines("alp | delta | for | patches | lanes")};
  // Every block of a GPU's decoder decodes a small table, so one that hardly counts had better be plain.
  static const Roster plain{for_lines("for | lanes")};
  if (capacity > kSmallDictionaryEntries) return large;
  return 256 * capacity <= segment.value_count ? plain : Alp::accepts(segment.type) ? floats : integers;
}

Roster roster_of(const StageRequests& stages, bool needs_line) {
  return {{stages, !needs_line && !runs_only_on_lines(stages)}};
}

Roster lossless_field_roster() {
  static const Roster roster{for_boxes("lorenzo | groups(words=signed)")};
  return roster;
}

TileLayout plain_layout(const Segment& segment, const PipelineRequest& request) {
  const TileLayout flat = TileLayout::flat(segment.shape.size());
  const TileLayout asked = request.layout ? request.layout->for_rank(segment.shape.size()) : flat;
  return tiling_of(segment, asked) ? asked : flat;
}

std::vector<Choice> candidates(const Segment& segment, const PipelineRequest& request, const Roster& roster) {
  const std::vector<TileLayout> plain{plain_layout(segment, request)};
  const std::vector<TileLayout> all = request.layout || segment.is_nullable ? plain : layouts_for(segment);
  std::vector<Choice> choices;
  for (const Contender& contender : roster) {
    if (!plain.front().shape.is_line() && runs_only_on_lines(contender.stages)) continue;
    const std::vector<Program> programs = programs_of(contender.stages);
    for (const TileLayout& layout : contender.uses_neighbours ? all : plain) {
      for (const Program& program : programs) {
        choices.push_back({layout, program});
        // The default pipelines for boxes leave only their axes open, and a line has just one.
        if (layout.shape.is_line() && contender.uses_neighbours && !request.stages) break;
      }
    }
  }
  return choices;
}

}  // namespace bitfold

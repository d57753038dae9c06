#include "plan/tuning.hpp"

#include <algorithm>

#include "format/stages.hpp"
#include "plan/race.hpp"

namespace bitfold {
namespace {

std::uint32_t tuning_samples(const Segment& segment, const Race& /*race*/) {
  return std::clamp(segment.value_count >> 19, 3U, 4U);
}

/// An open parameter with many values, in the first pipeline that leaves it open.
struct Knob {
  const Contender* contender = nullptr;
  std::size_t stage = 0;
  const Parameter* parameter = nullptr;

  [[nodiscard]] unsigned stage_id() const { return contender->stages[stage].code.id(); }
};

/// The first of each kind of stage. They do not depend on each other, and so share a round.
std::vector<Knob> next_knobs(const Roster& roster) {
  std::vector<Knob> knobs;
  for (const Contender& contender : roster) {
    for (std::size_t stage = 0; stage < contender.stages.size(); ++stage) {
      for (const Parameter* parameter : contender.stages[stage].open_parameters) {
        const Knob knob{&contender, stage, parameter};
        if (parameter->count() > 2 && std::ranges::count(knobs, knob.stage_id(), &Knob::stage_id) == 0)
          knobs.push_back(knob);
      }
    }
  }
  return knobs;
}

void add_entrants(const Knob& knob, const SegmentData& data, Race& race) {
  Choice choice{plain_layout(data.segment, data.recipe->request), {}};
  for (const StageRequest& stage : knob.contender->stages) {
    StageCode& code = choice.program.stages[choice.program.size++] = stage.code;
    for (const Parameter* open : stage.open_parameters) {
      code = with_setting(code, *open, has_wide_words(data.segment.type) ? open->wide_guess : 0);
    }
  }
  const Tiling tiling = *tiling_of(data.segment, choice.layout);
  for (unsigned value = 0; value < knob.parameter->count(); ++value) {
    choice.program.stages[knob.stage] =
        with_setting(choice.program.stages[knob.stage], *knob.parameter, value);
    race.emplace_back(choice, tiling).heat = knob.stage_id();
  }
}

void settle(const Knob& knob, const Race& race, Roster& roster) {
  const Entrant& winner = *std::ranges::find(race, knob.stage_id(), &Entrant::heat);
  const unsigned best = setting_of(*knob.parameter, winner.choice.program.stages[knob.stage].settings());
  for (Contender& contender : roster) {
    for (StageRequest& stage : contender.stages) {
      if (std::erase(stage.open_parameters, knob.parameter) > 0)
        stage.code = with_setting(stage.code, *knob.parameter, best);
    }
  }
}

}  // namespace

void tune(std::span<const SegmentData> segments, std::vector<Roster>& rosters, Executor& executor) {
  for (;;) {
    std::vector<std::vector<Knob>> knobs;
    std::vector<Race> races(segments.size());
    for (std::size_t i = 0; i < segments.size(); ++i) {
      for (const Knob& knob : knobs.emplace_back(next_knobs(rosters[i])))
        add_entrants(knob, segments[i], races[i]);
    }
    if (std::ranges::all_of(races, &Race::empty)) return;
    run_round(segments, races, executor, tuning_samples);
    for (std::size_t i = 0; i < segments.size(); ++i) {
      for (const Knob& knob : knobs[i]) settle(knob, races[i], rosters[i]);
    }
  }
}

}  // namespace bitfold

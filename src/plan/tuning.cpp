#include "plan/tuning.hpp"

#include <algorithm>

#include "format/stages.hpp"
#include "plan/race.hpp"

namespace bitfold {
namespace {

std::uint32_t tuning_samples(const Segment& segment, const Race& /*race*/) {
  return std::clamp(segment.value_count >> 19, 3U, 8U);
}

/// An open parameter with many values, in the first pipeline that leaves it open.
struct Knob {
  const Contender* contender = nullptr;
  std::size_t stage = 0;
  const Parameter* parameter = nullptr;
};

Knob next_knob(const Roster& roster) {
  for (const Contender& contender : roster) {
    for (std::size_t stage = 0; stage < contender.stages.size(); ++stage) {
      for (const Parameter* parameter : contender.stages[stage].open_parameters) {
        if (parameter->values.size() > 2) return {&contender, stage, parameter};
      }
    }
  }
  return {};
}

Race race_for(const Knob& knob, const SegmentData& data) {
  if (knob.parameter == nullptr) return {};
  Choice choice{plain_layout(data.segment, data.recipe->request), {}};
  for (const StageRequest& stage : knob.contender->stages) {
    StageCode& code = choice.program.stages[choice.program.size++] = stage.code;
    for (const Parameter* open : stage.open_parameters) {
      code = with_setting(code, *open, has_wide_words(data.segment.type) ? open->wide_guess : 0);
    }
  }
  std::vector<Choice> choices;
  for (unsigned value = 0; value < knob.parameter->values.size(); ++value) {
    choice.program.stages[knob.stage] =
        with_setting(choice.program.stages[knob.stage], *knob.parameter, value);
    choices.push_back(choice);
  }
  return race_of(data.segment, choices);
}

}  // namespace

void tune(std::span<const SegmentData> segments, std::vector<Roster>& rosters, Executor& executor) {
  for (;;) {
    std::vector<Knob> knobs;
    std::vector<Race> races;
    for (std::size_t i = 0; i < segments.size(); ++i)
      races.push_back(race_for(knobs.emplace_back(next_knob(rosters[i])), segments[i]));
    if (std::ranges::all_of(races, &Race::empty)) return;
    run_round(segments, races, executor, tuning_samples, 1);
    for (std::size_t i = 0; i < segments.size(); ++i) {
      if (races[i].empty()) continue;
      const Parameter& parameter = *knobs[i].parameter;
      const unsigned best =
          setting_of(parameter, races[i].front().choice.program.stages[knobs[i].stage].settings());
      for (Contender& contender : rosters[i]) {
        for (StageRequest& stage : contender.stages) {
          if (std::erase(stage.open_parameters, &parameter) > 0)
            stage.code = with_setting(stage.code, parameter, best);
        }
      }
    }
  }
}

}  // namespace bitfold

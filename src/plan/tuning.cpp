#include "plan/tuning.hpp"

#include <algorithm>
#include <utility>

#include "format/stages.hpp"
#include "plan/race.hpp"

namespace bitfold {
namespace {

std::uint32_t tuning_samples(const Segment& segment) { return std::clamp(segment.value_count >> 19, 3U, 4U); }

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

/// One for each of its values.
void add_trials(const Knob& knob, Type type, Trials& trials) {
  Program program;
  for (const StageRequest& stage : knob.contender->stages) {
    StageCode& code = program.stages[program.size++] = stage.code;
    for (const Parameter* open : stage.open_parameters)
      code = with_setting(code, *open, has_wide_words(type) ? open->wide_guess : 0);
  }
  for (unsigned value = 0; value < knob.parameter->count(); ++value) {
    program.stages[knob.stage] = with_setting(program.stages[knob.stage], *knob.parameter, value);
    trials.add(program);
  }
}

void settle(const Knob& knob, unsigned best, Roster& roster) {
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
    Trials trials;
    for (std::size_t i = 0; i < segments.size(); ++i) {
      if (knobs.emplace_back(next_knobs(rosters[i])).empty()) continue;
      const SegmentData& data = segments[i];
      const Tiling tiling = *tiling_of(data.segment, plain_layout(data.segment, data.recipe->request));
      trials.samplings.push_back(sampling_of(data, tiling, 0, tuning_samples(data.segment)));
      for (const Knob& knob : knobs.back()) add_trials(knob, data.segment.type, trials);
    }
    if (trials.list.empty()) return;
    const std::vector<Score> scores = executor.measure(trials);
    auto next = scores.begin();
    for (std::size_t i = 0; i < segments.size(); ++i) {
      for (const Knob& knob : knobs[i]) {
        const auto first = std::exchange(next, next + knob.parameter->count());
        settle(knob, static_cast<unsigned>(std::ranges::min_element(first, next, {}, &Score::cost) - first),
               rosters[i]);
      }
    }
  }
}

}  // namespace bitfold

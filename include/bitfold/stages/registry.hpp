// Every built-in stage. An entry here gives a stage its name in pipeline text, its place in both back
// ends' executors, and the tests that all stages share.
#pragma once

#include "bitfold/stages/groups.hpp"
#include "bitfold/stages/log_quantize.hpp"
#include "bitfold/stages/lorenzo.hpp"
#include "bitfold/stages/quantize.hpp"

namespace bitfold {

using BuiltinStages = Interpreter<Quantize, LogQuantize, Lorenzo, Groups>;

}  // namespace bitfold

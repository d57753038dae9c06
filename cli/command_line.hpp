// The options and help of every command.
#pragma once

#include <functional>

namespace bitfold::cli {

/// Returns the work that was asked for, which may be printing help. Throws if the line makes no sense.
std::function<void()> parse_command_line(int argc, const char* const* argv);

}  // namespace bitfold::cli

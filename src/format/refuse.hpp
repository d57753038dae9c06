#pragma once

#include "bitfold/types.hpp"

namespace bitfold {

/// For what is wrong with a caller's arguments.
[[noreturn]] inline void refuse(const std::string& cause) { throw Error(Status::invalid_argument, cause); }

}  // namespace bitfold

#pragma once

#include "plan/executor.hpp"

namespace bitfold::cpu {

/// `stream` orders its copies from and to device memory.
std::unique_ptr<Executor> make_executor(unsigned threads, Stream stream);

}  // namespace bitfold::cpu

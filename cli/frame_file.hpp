// Reading a compressed file so that its faults are reported under its name.
#pragma once

#include <functional>

#include "io/file_source.hpp"

namespace bitfold::cli {

/// Calls `use` with a reader for `file`.
void with_frame(io::FileSource& file, const Execution& execution,
                const std::function<void(FrameReader&)>& use);

}  // namespace bitfold::cli

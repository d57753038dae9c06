// Tells a user who gave the wrong file what it is instead.
#pragma once

#include "io/file_source.hpp"

namespace bitfold::io {

/// "a .npy array", "text" and the like, judged by the first bytes; nothing if they are not recognised.
std::optional<std::string> recognise(FileSource& file);

}  // namespace bitfold::io

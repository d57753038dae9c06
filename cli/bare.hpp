// `compress` and `decompress` with --format.
#pragma once

#include "bitfold/bare.hpp"
#include "commands.hpp"

namespace bitfold::cli {

/// Throws for options that only frames have.
bare::Options bare_options(const Arguments& arguments);

/// The array that a stream holds, from the command line or from the stream's first bytes.
ArraySpec bare_spec(const Arguments& arguments, io::FileSource& stream);

}  // namespace bitfold::cli

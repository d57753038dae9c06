#include "bare.hpp"

namespace bitfold::cli {

bare::Options bare_options(const Arguments& arguments) {
  if (arguments.options.fill_value)
    throw Error(Status::invalid_argument, "a bare stream cannot hold a fill value");
  return {arguments.format.value_or(""), arguments.options.bound, arguments.options.pipeline};
}

ArraySpec bare_spec(const Arguments& arguments, io::FileSource& stream) {
  const io::ExpectedSpec& given = arguments.expected;
  if (const auto stored = bare::stored_spec(stream.peek(4), bare_options(arguments)))
    return {given.type.value_or(stored->type), given.shape.value_or(stored->shape)};
  if (!given.type || !given.shape)
    throw Error(Status::invalid_argument,
                "this format does not store its type and shape: give --dtype and --shape");
  return {*given.type, *given.shape};
}

}  // namespace bitfold::cli

#include <cstdio>

#include "bare.hpp"
#include "io/file_sink.hpp"
#include "io/text.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace bitfold::cli {
namespace {

// These two return what is to be said of the result.
std::string write_frame(Source& array, const ArraySpec& spec, Sink& output, const Arguments& arguments) {
  const FrameInfo info = compress(array, spec, output, arguments.options, arguments.execution);
  return sizes_text(info) + ", " + bound_text(info.bound);
}

std::string write_bare_stream(Source& array, const ArraySpec& spec, Sink& output,
                              const Arguments& arguments) {
  const bare::Report report =
      bare::compress(array, spec, output, bare_options(arguments), arguments.execution);
  return sizes_text(spec.byte_count(), report.stream_bytes) + ", " + bound_text(report.bound) +
         (is_float(spec.type) ? ", largest error " + io::exact_digits(report.largest_error) : "");
}

}  // namespace

void run_compress(const Arguments& arguments) {
  Progress progress;
  io::FileSource input(arguments.input);
  io::ArraySource array(input, arguments.expected, progress.on_reorder());
  io::FileSink output(arguments.output, arguments.force, &input.file());

  MeteredSource metered(array, {progress, "compressing", array.spec().byte_count()});
  const std::string result = arguments.format ? write_bare_stream(metered, array.spec(), output, arguments)
                                              : write_frame(metered, array.spec(), output, arguments);
  output.commit();
  progress.erase();

  const std::string summary = io::printable(input.name()) + ": " + result + '\n';
  // The output is in place, so a summary that cannot be printed is no failure.
  std::fputs(summary.c_str(), output.is_standard_output() ? stderr : stdout);
}

}  // namespace bitfold::cli

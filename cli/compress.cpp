#include <cstdio>

#include "commands.hpp"
#include "io/file_sink.hpp"
#include "io/text.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace bitfold::cli {

void run_compress(const Arguments& arguments) {
  Progress progress;
  io::FileSource input(arguments.input);
  io::ArraySource array(input, arguments.expected, progress.on_reorder());
  io::FileSink output(arguments.output, arguments.force, &input.file());

  const std::uint64_t pass_count = arguments.options.bound.kind == Bound::Kind::range ? 2 : 1;
  MeteredSource metered(array, {progress, "compressing", pass_count * array.spec().byte_count()});
  const FrameInfo info = compress(metered, array.spec(), output, arguments.options, arguments.execution);
  output.commit();
  progress.erase();

  const std::string summary =
      io::printable(input.name()) + ": " + sizes_text(info) + ", " + bound_text(info.bound) + '\n';
  // The output is in place, so a summary that cannot be printed is no failure.
  std::fputs(summary.c_str(), output.is_standard_output() ? stderr : stdout);
}

}  // namespace bitfold::cli

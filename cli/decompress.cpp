#include <strings.h>

#include <filesystem>

#include "commands.hpp"
#include "frame_file.hpp"
#include "io/file_sink.hpp"
#include "io/npy.hpp"
#include "progress.hpp"

namespace bitfold::cli {
namespace {

bool wants_npy(const std::string& path, Type type) {
  if (path == io::kStandardStream) return type != Type::bf16;
  return ::strcasecmp(std::filesystem::path(path).extension().c_str(), ".npy") == 0;
}

}  // namespace

void run_decompress(const Arguments& arguments) {
  Progress progress;
  io::FileSource input(arguments.input);
  with_frame(input, arguments.execution, [&](FrameReader& frame) {
    refuse_nulls(frame.header());
    const SelectedBox box = select(arguments.selection.value_or(Selection{}), frame.header().spec);
    std::vector<std::byte> header;
    if (wants_npy(arguments.output, box.spec.type)) header = io::make_npy_header(box.spec);

    io::FileSink output(arguments.output, arguments.force, &input.file());
    output.write(header);
    MeteredSink metered(output, {progress, "decompressing", box.spec.byte_count()});
    if (arguments.selection) {
      frame.decompress(box.region, metered);
    } else {
      frame.decompress(metered);
    }
    output.commit();
  });
}

}  // namespace bitfold::cli

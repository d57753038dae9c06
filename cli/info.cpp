#include "commands.hpp"
#include "frame_file.hpp"
#include "io/text.hpp"
#include "json.hpp"
#include "report.hpp"

namespace bitfold::cli {
namespace {

std::string share_text(std::uint64_t bytes, const FrameInfo& info) {
  const double percent = 100 * static_cast<double>(bytes) / static_cast<double>(info.frame_bytes);
  return std::to_string(bytes) + " bytes (" + io::rounded_digits(percent, 3) + "%)";
}

void print_info(const std::string& name, const FrameInfo& info) {
  print_row("file", name);
  print_row("format version", std::to_string(info.format_version));
  print_header_rows(info);
  print_row("size", sizes_text(info));
  print_row("  headers", share_text(info.header_bytes, info));
  print_row("  index", share_text(info.index_bytes, info));
  if (info.dictionary_bytes > 0) print_row("  dictionaries", share_text(info.dictionary_bytes, info));
  print_row("  pages", share_text(info.page_bytes, info));
  print_row("segments", std::to_string(info.segment_count));
  print_row("tiles", std::to_string(info.tile_count));
  for (const PipelineUse& use : info.pipelines) {
    print_row("pipeline", use.text);
    if (info.pipelines.size() == 1) break;
    print_row("  segments", std::to_string(use.segment_count) + ", in " + share_text(use.bytes, info));
  }
}

}  // namespace

void run_info(const Arguments& arguments) {
  io::FileSource input(arguments.input);
  with_frame(input, {.device = Device::cpu}, [&](FrameReader& frame) {
    const FrameInfo info = frame.inspect();
    if (arguments.json) {
      print(info_json(input.name(), info));
    } else {
      print_info(input.name(), info);
    }
  });
}

}  // namespace bitfold::cli

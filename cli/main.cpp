#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "command_line.hpp"
#include "io/text.hpp"

namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

/// Every error passes through here, which keeps it to one line of text whatever paths it quotes.
void print_error(const char* message) {
  std::fprintf(stderr, "bitfold: %s\n", bitfold::io::printable(message).c_str());
}

}  // namespace

int main(int argc, char** argv) {
  // A limit on file size then fails a write, as a full disk does, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);

  std::function<void()> command;
  try {
    command = bitfold::cli::parse_command_line(argc, argv);
    command();
    return 0;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return command ? kExitFailure : kExitUsage;
}

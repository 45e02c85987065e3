#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"

#include <csignal>
#include <string_view>
#include <unistd.h>

using namespace tally::cli;

/// Reading a mapped file raises SIGBUS where `read` would return an error.
static void reportLostMapping(int) {
  constexpr std::string_view message =
      "tally: error: an input file shrank or its disk failed during the read\n";
  [[maybe_unused]] auto written =
      write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitStatus::Error));
}

int main(int argc, char **argv) {
  // With these ignored, the write fails and is reported like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, reportLostMapping);
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const std::bad_alloc &) {
    printError("out of memory");
  } catch (const std::exception &error) {
    printError(error.what());
  }
  return static_cast<int>(ExitStatus::Error);
}

#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"
#include "tools/tally/Signals.h"

using namespace tally::cli;

int main(int argc, char **argv) {
  try {
    handleSignals();
    return static_cast<int>(dispatch(argc, argv));
  } catch (const std::bad_alloc &) {
    printError("out of memory");
  } catch (const std::exception &error) {
    printError(error.what());
  }
  return static_cast<int>(ExitStatus::Error);
}

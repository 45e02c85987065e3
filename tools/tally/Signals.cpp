#include "tools/tally/Signals.h"

#include "tools/formats/OutputFiles.h"
#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <string_view>
#include <thread>
#include <unistd.h>

namespace tally::cli {

/// Reading a mapped file raises SIGBUS where `read` would return an error.
static void reportLostMapping(int) {
  constexpr std::string_view message =
      "tally: error: an input file shrank or its disk failed during the read\n";
  // Several threads may be reading the file.
  static std::atomic_flag isReported;
  while (isReported.test_and_set())
    pause();
  eraseStatus();
  [[maybe_unused]] auto written =
      write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitStatus::Error));
}

/// A thread, unlike a handler, can wait for the outputs to take their names.
static void awaitInterrupt(sigset_t interrupts) {
  int signal = 0;
  if (sigwait(&interrupts, &signal) != 0)
    return;
  formats::abandonOutputFiles();
  // If the message blocks, a second interrupt ends the process.
  pthread_sigmask(SIG_UNBLOCK, &interrupts, nullptr);
  // Held to the end, so that no progress bar follows.
  flockfile(stderr);
  printError(std::string("interrupted by SIG") + sigabbrev_np(signal));
  // A shell leaves its loop only if the command died of the signal.
  std::raise(signal);
  // The first process of a container does not die of it.
  _exit(128 + signal);
}

void handleSignals() {
  // With these ignored, the write fails and is reported like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, reportLostMapping);

  sigset_t interrupts;
  sigemptyset(&interrupts);
  for (int signal : {SIGHUP, SIGINT, SIGTERM}) {
    // What the caller ignores, as nohup does, stays ignored.
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) == 0 &&
        action.sa_handler != SIG_IGN)
      sigaddset(&interrupts, signal);
  }
  pthread_sigmask(SIG_BLOCK, &interrupts, nullptr);
  try {
    std::thread(awaitInterrupt, interrupts).detach();
  } catch (const std::system_error &) {
    // Where no thread can start, the command still works.
    pthread_sigmask(SIG_UNBLOCK, &interrupts, nullptr);
  }
}

} // namespace tally::cli

#include "runtime/ProcessLocal.h"

#include <pthread.h>

namespace tally {

// Written only in a new child, which has one thread.
static uint64_t generation = 0;

// Registered on loading, when no fork can catch the registration half done.
[[gnu::constructor]] static void countForks() {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

uint64_t forkGeneration() { return generation; }

} // namespace tally

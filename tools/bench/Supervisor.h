#ifndef TALLY_TOOLS_BENCH_SUPERVISOR_H
#define TALLY_TOOLS_BENCH_SUPERVISOR_H

#include "tools/bench/Report.h"

#include <span>

namespace tally::bench {

struct Settings {
  unsigned cpuThreads = 1;
  bool withPeers = true;
};

/// Measures and reports every job, and says whether none failed.
///
/// The jobs run in a child process. A kernel that faults ends a process or
/// ruins its CUDA context, so the jobs after it get a new child.
bool runJobs(std::span<const Job> jobs, Settings settings,
             const Report &report);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_SUPERVISOR_H

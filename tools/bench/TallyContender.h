#ifndef TALLY_TOOLS_BENCH_TALLYCONTENDER_H
#define TALLY_TOOLS_BENCH_TALLYCONTENDER_H

#include "tools/bench/Task.h"

namespace tally::bench {

struct TallyContender : Contender {
  size_t scratchBytes = 0;
};

/// Tally's kernel for a task, compiled for the platform by a launch over its
/// buffers. The schedule may be empty. Throws an Error if the compiler refuses.
TallyContender compileTally(const Task &task, const std::string &schedule,
                            const Platform &platform);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TALLYCONTENDER_H

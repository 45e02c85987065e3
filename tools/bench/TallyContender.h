#ifndef TALLY_TOOLS_BENCH_TALLYCONTENDER_H
#define TALLY_TOOLS_BENCH_TALLYCONTENDER_H

#include "tools/bench/Rows.h"

namespace tally::bench {

/// Tally's kernel for a job, compiled for the platform by a launch over its
/// buffers. Throws an Error if the compiler refuses.
Contender compileTally(const Job &job, const Platform &platform);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TALLYCONTENDER_H

#ifndef TALLY_TOOLS_BENCH_CPU_CEILINGS_H
#define TALLY_TOOLS_BENCH_CPU_CEILINGS_H

#include "tools/bench/Work.h"
#include "tools/bench/cpu/Team.h"

namespace tally::bench {

/// See Platform::ceilings.
std::vector<Contender> cpuCeilings(const Work &work, Team &team);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_CPU_CEILINGS_H

#ifndef TALLY_TOOLS_BENCH_SCRATCH_H
#define TALLY_TOOLS_BENCH_SCRATCH_H

#include "tally/Kernel.h"

namespace tally::bench {

/// The bytes of temporary memory that a call asks of its stream. Runs nothing.
size_t scratchOf(const Kernel &kernel, const Call &call, Device &device);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_SCRATCH_H

#ifndef TALLY_TOOLS_BENCH_GPU_BARELAUNCHES_H
#define TALLY_TOOLS_BENCH_GPU_BARELAUNCHES_H

#include "tools/bench/gpu/Kernels.h"

#include <memory>

namespace tally::bench {

/// Launches a captured chain of kernels again, each by one `cuLaunchKernelEx`.
std::function<void()> relaunch(std::shared_ptr<CUgraph_st> graph,
                               cudaStream_t stream);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_GPU_BARELAUNCHES_H

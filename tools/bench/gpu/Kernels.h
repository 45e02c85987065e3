// The CUDA C++ kernels of the benchmark. They take tensors of fewer than 2^32
// elements, and all but CUB's own reductions and transforms need a whole number
// of 32 KiB.

#ifndef TALLY_TOOLS_BENCH_GPU_KERNELS_H
#define TALLY_TOOLS_BENCH_GPU_KERNELS_H

#include "tally/Error.h"
#include "tools/bench/Work.h"

#include <cuda_runtime_api.h>

namespace tally::bench {

inline void check(cudaError_t status, const char *action) {
  if (status != cudaSuccess)
    throw Error(std::string(action) + ": " + cudaGetErrorName(status));
}

/// Where kernels run.
struct Gpu {
  cudaStream_t stream = nullptr;
  /// How many threads all multiprocessors hold at once.
  unsigned residentThreads = 0;
  /// Allocated ahead, as a careful user of CUB or Thrust would.
  std::byte *scratch = nullptr;
  size_t scratchBytes = 0;
};

/// See Platform::ceilings.
std::vector<Contender> gpuCeilings(const Work &work, const Gpu &gpu);

/// The kernels that people write by hand for `work`, if there are any.
std::vector<Contender> handWrittenPeers(const Work &work, const Gpu &gpu);

/// CUB's kernels for `work`, if there are any.
std::vector<Contender> libraryPeers(const Work &work, const Gpu &gpu);

/// CUB's f32 sum with the same bits on every GPU, if this CUB has it.
std::vector<Contender> reproducibleSum(uint64_t count, const Gpu &gpu);

/// The same work as the kernel, in one transform and reduction of CUB's.
Contender cubFused(Fused kernel, uint64_t count, const Gpu &gpu);

/// See Platform::peerVersions.
std::string cudaVersions();

/// See Platform::segmentPeers.
Contender cubSegmentedSum(uint64_t segments, const Gpu &gpu);

/// `thrust::reduce` of f32 elements to a host value: as it is usually written,
/// and with scratch memory that is allocated ahead.
std::vector<Contender> thrustSums(uint64_t count, const Gpu &gpu);

/// Compares any multiple of 16 bytes, and waits.
bool equalOnGpu(const std::byte *a, const std::byte *b, size_t bytes,
                const Gpu &gpu);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_GPU_KERNELS_H

#include "tools/bench/gpu/Kernels.h"

#include <thrust/reduce.h>
#include <thrust/system/cuda/execution_policy.h>

#include <memory>

namespace tally::bench {
namespace {

struct ScratchAllocator {
  using value_type = char;
  Gpu gpu;

  char *allocate(std::ptrdiff_t bytes) const {
    if (size_t(bytes) > gpu.scratchBytes)
      throw Error("Thrust needs more scratch memory than it was given");
    return reinterpret_cast<char *>(gpu.scratch);
  }
  void deallocate(char *, size_t) const {}
};

template <typename Reduce>
Contender thrustSum(const char *name, uint64_t count, Reduce reduce) {
  auto total = std::make_shared<float>();
  return {name,
          [=](const Operands &operands) {
            auto *first = reinterpret_cast<float *>(operands.a);
            *total = reduce(first, first + count);
          },
          [=](const std::byte *) { return std::vector<Number>{*total}; },
          /*waits=*/true};
}

} // namespace

std::vector<Contender> thrustSums(uint64_t count, const Gpu &gpu) {
  auto usual = [=](float *first, float *last) {
    return thrust::reduce(thrust::cuda::par.on(gpu.stream), first, last);
  };
  auto withScratch = [=](float *first, float *last) {
    ScratchAllocator allocator{gpu};
    return thrust::reduce(thrust::cuda::par(allocator).on(gpu.stream), first,
                          last);
  };
  return {thrustSum(thrustName, count, usual),
          thrustSum("with scratch", count, withScratch)};
}

} // namespace tally::bench

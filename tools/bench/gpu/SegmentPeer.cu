#include "tools/bench/gpu/Kernels.h"

#include <cub/device/device_segmented_reduce.cuh>

namespace tally::bench {

Contender cubSegmentedSum(uint64_t segments, const Gpu &gpu) {
  return {cubName, [=](const Operands &operands) {
            size_t bytes = gpu.scratchBytes;
            const auto *offsets = reinterpret_cast<int64_t *>(operands.b);
            check(cub::DeviceSegmentedReduce::Sum(
                      gpu.scratch, bytes, reinterpret_cast<float *>(operands.a),
                      reinterpret_cast<float *>(operands.out), segments,
                      offsets, offsets + 1, gpu.stream),
                  "launching CUB");
          }};
}

} // namespace tally::bench

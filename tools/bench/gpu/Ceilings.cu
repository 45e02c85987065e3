// Kernels that move 16-byte vectors and know nothing of element types.

#include "tools/bench/gpu/Kernels.h"

#include <algorithm>

namespace tally::bench {
namespace {

__device__ uint4 operator^(uint4 a, uint4 b) {
  return {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w};
}

/// Each block takes every gridDim-th tile of `threads * loads` vectors.
template <Traffic traffic, unsigned threads, unsigned loads>
__global__ __launch_bounds__(threads) void move(uint4 *a, const uint4 *b,
                                                uint4 *out, unsigned tiles) {
  // A sign or a mantissa bit, so that finite floats stay finite.
  constexpr unsigned flip = 0x80008000;
  uint4 folded = {};
#pragma unroll 1
  for (unsigned tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    size_t first = size_t(tile) * threads * loads + threadIdx.x;
    uint4 values[loads];
#pragma unroll
    for (unsigned k = 0; k < loads; ++k) {
      size_t i = first + k * threads;
      if constexpr (traffic == Traffic::Read)
        values[k] = __ldg(a + i);
      else if constexpr (traffic == Traffic::InPlace)
        values[k] = a[i] ^ uint4 { flip, flip, flip, flip };
      else
        values[k] = __ldg(a + i) ^ __ldg(b + i);
    }
#pragma unroll
    for (unsigned k = 0; k < loads; ++k) {
      if constexpr (traffic == Traffic::Read)
        folded = folded ^ values[k];
      else
        (traffic == Traffic::InPlace ? a : out)[first + k * threads] =
            values[k];
    }
  }
  // Next to never true, but the compiler must keep the loads to find that out.
  if (traffic == Traffic::Read &&
      (folded.x ^ folded.y ^ folded.z ^ folded.w) == flip)
    *out = folded;
}

template <Traffic traffic, unsigned threads, unsigned loads>
Contender ceiling(size_t bytes, const Gpu &gpu, unsigned maxBlocks = ~0u) {
  unsigned tiles = bytes / (threads * loads * sizeof(uint4));
  unsigned blocks = std::min(tiles, maxBlocks);
  return {std::to_string(blocks) + " blocks of " + std::to_string(threads) +
              " threads, " + std::to_string(loads * sizeof(uint4)) +
              " bytes a step",
          [=](const Operands &operands) {
            move<traffic, threads, loads><<<blocks, threads, 0, gpu.stream>>>(
                reinterpret_cast<uint4 *>(operands.a),
                reinterpret_cast<uint4 *>(operands.b),
                reinterpret_cast<uint4 *>(operands.out), tiles);
            check(cudaGetLastError(), "launching a ceiling");
          }};
}

template <Traffic traffic>
std::vector<Contender> ceilings(size_t bytes, const Gpu &gpu) {
  return {ceiling<traffic, 256, 4>(bytes, gpu),
          ceiling<traffic, 256, 1>(bytes, gpu),
          ceiling<traffic, 1024, 1>(bytes, gpu),
          ceiling<traffic, 128, 2>(bytes, gpu),
          ceiling<traffic, 512, 2>(bytes, gpu),
          ceiling<traffic, 512, 4>(bytes, gpu),
          ceiling<traffic, 256, 8>(bytes, gpu),
          ceiling<traffic, 256, 8>(bytes, gpu, 4096),
          ceiling<traffic, 256, 4>(bytes, gpu, gpu.residentThreads / 256),
          ceiling<traffic, 512, 4>(bytes, gpu, gpu.residentThreads / 128)};
}

__global__ void findDifference(const uint4 *a, const uint4 *b, size_t vectors,
                               int *found) {
  size_t stride = size_t(gridDim.x) * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < vectors;
       i += stride) {
    uint4 difference = a[i] ^ b[i];
    if (difference.x | difference.y | difference.z | difference.w)
      *found = 1;
  }
}

} // namespace

std::vector<Contender> gpuCeilings(const Work &work, const Gpu &gpu) {
  size_t bytes = work.tensorBytes();
  if (work.traffic() == Traffic::Read)
    return ceilings<Traffic::Read>(bytes, gpu);
  if (work.traffic() == Traffic::InPlace)
    return ceilings<Traffic::InPlace>(bytes, gpu);
  return ceilings<Traffic::TwoReadsOneWrite>(bytes, gpu);
}

bool equalOnGpu(const std::byte *a, const std::byte *b, size_t bytes,
                const Gpu &gpu) {
  auto *flag = reinterpret_cast<int *>(gpu.scratch);
  int found = 0;
  check(cudaMemsetAsync(flag, 0, sizeof(found), gpu.stream), "comparing");
  findDifference<<<gpu.residentThreads / 256, 256, 0, gpu.stream>>>(
      reinterpret_cast<const uint4 *>(a), reinterpret_cast<const uint4 *>(b),
      bytes / sizeof(uint4), flag);
  check(cudaGetLastError(), "comparing");
  check(cudaMemcpyAsync(&found, flag, sizeof(found), cudaMemcpyDeviceToHost,
                        gpu.stream),
        "comparing");
  check(cudaStreamSynchronize(gpu.stream), "comparing");
  return found == 0;
}

} // namespace tally::bench

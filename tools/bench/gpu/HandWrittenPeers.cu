#include "tools/bench/gpu/Elements.cuh"

namespace tally::bench {
namespace {

constexpr unsigned threads = 256;

/// Sets flags[0] if an input is not finite, and flags[1] if a product is not.
template <typename T>
__global__ void scaleAndCheck(Pack<T> *x, unsigned packs, float factor,
                              std::byte *flags) {
  bool found = false;
  bool overflowed = false;
  for (unsigned i = blockIdx.x * threads + threadIdx.x; i < packs;
       i += gridDim.x * threads) {
    Pack<T> pack = x[i];
#pragma unroll
    for (T &element : pack.elements) {
      bool finite = isfinite(float(element));
      T scaled = float(element) * factor;
      found |= !finite;
      overflowed |= finite && !isfinite(float(scaled));
      element = finite ? scaled : element;
    }
    x[i] = pack;
  }
  if (found)
    flags[0] = std::byte(1);
  if (overflowed)
    flags[1] = std::byte(1);
}

template <typename T>
Contender gridStride(const Work &work, const Gpu &gpu) {
  unsigned packs = work.count / Pack<T>::size;
  // Many waves, so that the last one's idle multiprocessors matter little.
  unsigned blocks = 32 * gpu.residentThreads / threads;
  return {"grid-stride",
          [=](const Operands &operands) {
            scaleAndCheck<<<blocks, threads, 0, gpu.stream>>>(
                as<Pack<T>>(operands.a), packs, scale, operands.results);
            check(cudaGetLastError(), "launching the grid-stride kernel");
          },
          [](const std::byte *flags) {
            return std::vector<Number>{Number(flags[0] == std::byte(1)),
                                       Number(flags[1] == std::byte(1))};
          }};
}

template <typename T, typename Combiner>
__global__ void combine(const T *__restrict__ a, const T *__restrict__ b,
                        T *__restrict__ out, unsigned count) {
  unsigned i = blockIdx.x * threads + threadIdx.x;
  if (i < count)
    out[i] = Combiner()(a[i], b[i]);
}

template <typename T, typename Combiner>
Contender threadPerElement(const Work &work, const Gpu &gpu) {
  unsigned count = work.count;
  return {"thread-per-element", [=](const Operands &operands) {
            combine<T, Combiner><<<count / threads, threads, 0, gpu.stream>>>(
                as<T>(operands.a), as<T>(operands.b), as<T>(operands.out),
                count);
            check(cudaGetLastError(), "launching a thread per element");
          }};
}

} // namespace

std::vector<Contender> handWrittenPeers(const Work &work, const Gpu &gpu) {
  if (work.count % threads != 0)
    return {};
  if (work.traffic() == Traffic::TwoReadsOneWrite)
    return {withCombiner(work, [&](auto element, auto combiner) {
      return threadPerElement<decltype(element), decltype(combiner)>(work, gpu);
    })};
  if (work.op != Op::ScaleCheck)
    return {};
  if (work.dtype == DType::F16)
    return {gridStride<__half>(work, gpu)};
  if (work.dtype == DType::BF16)
    return {gridStride<__nv_bfloat16>(work, gpu)};
  return {gridStride<float>(work, gpu)};
}

} // namespace tally::bench

#include "tools/bench/gpu/Kernels.h"

#include <cub/device/device_reduce.cuh>
#include <cub/version.cuh>

#include <cstring>

namespace tally::bench {

#if CUB_VERSION >= 300200
/// Hands out the scratch memory, where CUB would allocate some in each call.
/// CUB requires members that it never calls, so this has external linkage.
struct ScratchResource {
  std::byte *scratch;
  size_t scratchBytes;

  void *allocate_sync(size_t bytes, size_t = 0) const {
    if (bytes > scratchBytes)
      throw Error("CUB needs more scratch memory than it was given");
    return scratch;
  }
  void *allocate(cuda::stream_ref, size_t bytes, size_t = 0) const {
    return allocate_sync(bytes);
  }
  void deallocate_sync(void *, size_t, size_t = 0) const {}
  void deallocate(cuda::stream_ref, void *, size_t, size_t = 0) const {}
  bool operator==(const ScratchResource &other) const {
    return scratch == other.scratch;
  }
  bool operator!=(const ScratchResource &other) const {
    return !(*this == other);
  }
};

std::vector<Contender> reproducibleSum(uint64_t count, const Gpu &gpu) {
  namespace execution = cuda::execution;
  using Resource = cuda::std::execution::prop<cuda::mr::get_memory_resource_t,
                                              ScratchResource>;
  auto launch = [=](const Operands &operands) {
    cuda::stream_ref stream(gpu.stream);
    Resource resource{{}, {gpu.scratch, gpu.scratchBytes}};
    auto determinism = execution::require(execution::determinism::gpu_to_gpu);
    cuda::std::execution::env environment{stream, resource, determinism};
    check(cub::DeviceReduce::Sum(reinterpret_cast<float *>(operands.a),
                                 reinterpret_cast<float *>(operands.results),
                                 int(count), environment),
          "launching CUB");
  };
  auto decode = [](const std::byte *bytes) {
    float total = 0;
    std::memcpy(&total, bytes, sizeof(total));
    return std::vector<Number>{total};
  };
  return {{reproducibleName, launch, decode}};
}
#else
std::vector<Contender> reproducibleSum(uint64_t, const Gpu &) { return {}; }
#endif

} // namespace tally::bench

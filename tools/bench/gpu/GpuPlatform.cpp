#include "tools/bench/Platform.h"
#include "tools/bench/gpu/BareLaunches.h"
#include "tools/bench/gpu/Kernels.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace tally::bench {
namespace {

std::shared_ptr<CUevent_st> createEvent() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return {event, cudaEventDestroy};
}

unsigned attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0), "querying the GPU");
  return value;
}

/// The CUDA runtime and Tally both work in the primary context of GPU 0, so
/// they can share memory and a stream.
class GpuPlatform : public Platform {
public:
  GpuPlatform(std::shared_ptr<Device> opened, size_t bufferBytes)
      : Platform(std::move(opened), bufferBytes) {
    gpu.stream = static_cast<cudaStream_t>(stream->nativeHandle());
    gpu.residentThreads = attribute(cudaDevAttrMultiProcessorCount) *
                          attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    gpu.scratchBytes = size_t(4) << 20;
    scratch = device->allocate(gpu.scratchBytes);
    gpu.scratch = scratch.get();

    size_t bytes = std::bit_ceil(size_t(8) * attribute(cudaDevAttrL2CacheSize));
    unrelated = device->allocate(bytes);
    check(cudaMemsetAsync(unrelated.get(), 1, bytes, gpu.stream), "filling");
    readUnrelated =
        gpuCeilings({Op::Sum, DType::U8, bytes}, gpu).front().launch;
  }

  void set(std::byte *to, std::byte value, size_t bytes) override {
    check(cudaMemsetAsync(to, int(value), bytes, gpu.stream), "filling");
  }

  void copy(std::byte *to, const std::byte *from, size_t bytes) override {
    check(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu.stream),
        "copying");
  }

  bool equal(const std::byte *a, const std::byte *b, size_t bytes) override {
    return equalOnGpu(a, b, bytes, gpu);
  }

  Replay record(std::function<void()> launches, bool waits) override {
    if (waits)
      return [this, launches = std::move(launches)] {
        evictCache();
        return wallTime(launches);
      };
    return [this, graph = instantiate(capture(launches).get())] {
      return deviceTime(graph.get());
    };
  }

  std::vector<Contender> ceilings(const Work &work) override {
    return gpuCeilings(work, gpu);
  }

  std::vector<Contender> peers(const Work &work) override {
    bool testsBits = work.op == Op::HasNan || work.op == Op::HasNanOrInf;
    if (!testsBits && !peersHaveArithmetic(work.dtype))
      return {};
    std::vector<Contender> all = libraryPeers(work, gpu);
    llvm::append_range(all, handWrittenPeers(work, gpu));
    if (work.op == Op::Sum && work.dtype == DType::F32) {
      if (std::has_single_bit(work.count))
        llvm::append_range(all, reproducibleSum(work.count, gpu));
      llvm::append_range(all, thrustSums(work.count, gpu));
    }
    return all;
  }

  std::vector<Contender> segmentPeers(uint64_t segments) override {
    return {cubSegmentedSum(segments, gpu)};
  }

  std::vector<Contender> fusedPeers(Fused kernel, uint64_t count) override {
    return {cubFused(kernel, count, gpu)};
  }

  std::string peerVersions() const override { return cudaVersions(); }

  std::function<void()>
  bareLaunches(const std::function<void()> &launches) override {
    return relaunch(capture(launches), gpu.stream);
  }

private:
  /// All copies of a small tensor fit in the L2 cache together.
  void evictCache() {
    readUnrelated({.a = unrelated.get(), .out = gpu.scratch});
  }

  std::shared_ptr<CUgraph_st>
  capture(const std::function<void()> &launches) const {
    check(cudaStreamBeginCapture(gpu.stream, cudaStreamCaptureModeRelaxed),
          "beginning a capture");
    launches();
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(gpu.stream, &graph), "ending a capture");
    return {graph, cudaGraphDestroy};
  }

  static std::shared_ptr<CUgraphExec_st> instantiate(cudaGraph_t graph) {
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph), "instantiating a graph");
    return {executable, cudaGraphExecDestroy};
  }

  double deviceTime(cudaGraphExec_t graph) {
    // This also keeps the GPU busy while the host queues the graph.
    evictCache();
    check(cudaEventRecord(start.get(), gpu.stream), "recording an event");
    check(cudaGraphLaunch(graph, gpu.stream), "launching a graph");
    check(cudaEventRecord(stop.get(), gpu.stream), "recording an event");
    check(cudaEventSynchronize(stop.get()), "running a graph");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()),
          "reading the time");
    return milliseconds / 1e3;
  }

  Gpu gpu;
  Buffer scratch;
  Buffer unrelated;
  Contender::Launcher readUnrelated;
  std::shared_ptr<CUevent_st> start = createEvent();
  std::shared_ptr<CUevent_st> stop = createEvent();
};

} // namespace

std::unique_ptr<Platform> openGpuPlatform(size_t bufferBytes) {
  std::shared_ptr<Device> device;
  try {
    device = openCuda();
  } catch (const Error &error) {
    throw Unavailable(error.what());
  }
  check(cudaSetDevice(0), "starting the CUDA runtime");
  return std::make_unique<GpuPlatform>(std::move(device), bufferBytes);
}

} // namespace tally::bench

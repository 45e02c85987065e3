#include "tools/bench/gpu/BareLaunches.h"

#include <cudaTypedefs.h>

namespace tally::bench {
namespace {

struct BareLaunch {
  /// Points into the graph.
  CUDA_KERNEL_NODE_PARAMS kernel = {};
  /// Whether it may start before the one ahead of it ends.
  bool overlaps = false;
};

} // namespace

/// The benchmark must start without a driver, so it does not link to one.
template <typename Function>
static Function driverFunction(const char *name) {
  void *address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, 12000,
                                         cudaEnableLegacyStream),
        name);
  if (!address)
    throw Error(std::string("the driver lacks ") + name);
  return reinterpret_cast<Function>(address);
}

static void checkDriver(CUresult result, const char *action) {
  if (result != CUDA_SUCCESS)
    throw Error(std::string(action) + ": error " + std::to_string(result));
}

static std::vector<BareLaunch> launchesOf(cudaGraph_t graph) {
  // The runtime's own function refuses kernels that it did not load.
  auto getParams = driverFunction<PFN_cuGraphKernelNodeGetParams_v12000>(
      "cuGraphKernelNodeGetParams");
  cudaGraphNode_t node = nullptr;
  cudaGraphEdgeData edge = {};
  size_t found = 1;
  check(cudaGraphGetRootNodes(graph, &node, &found), "reading a graph");

  std::vector<BareLaunch> launches;
  while (found != 0) {
    BareLaunch &launch = launches.emplace_back();
    checkDriver(getParams(node, &launch.kernel), "reading a kernel of a graph");
    launch.overlaps = edge.type == cudaGraphDependencyTypeProgrammatic;
    check(cudaGraphNodeGetDependentNodes(node, &node, &edge, &found),
          "reading a graph");
  }
  return launches;
}

std::function<void()> relaunch(std::shared_ptr<CUgraph_st> graph,
                               cudaStream_t stream) {
  auto launchKernel =
      driverFunction<PFN_cuLaunchKernelEx_v11060>("cuLaunchKernelEx");
  std::vector<BareLaunch> launches = launchesOf(graph.get());
  return [=, graph = std::move(graph)] {
    CUlaunchAttribute overlap = {};
    overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    overlap.value.programmaticStreamSerializationAllowed = 1;
    for (const auto &[kernel, overlaps] : launches) {
      CUlaunchConfig config = {
          kernel.gridDimX,       kernel.gridDimY,  kernel.gridDimZ,
          kernel.blockDimX,      kernel.blockDimY, kernel.blockDimZ,
          kernel.sharedMemBytes, stream,           &overlap,
          overlaps ? 1u : 0u};
      checkDriver(
          launchKernel(&config, kernel.func, kernel.kernelParams, kernel.extra),
          "launching a bare kernel");
    }
  };
}

} // namespace tally::bench

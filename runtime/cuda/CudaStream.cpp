#include "runtime/cuda/CudaStream.h"

#include "runtime/cuda/CudaModule.h"
#include "tally/Error.h"

namespace tally::cuda {

static constexpr uint64_t mostBlocks = INT32_MAX;

CudaStream::CudaStream(Device &owner, const Context &context, ScratchPool &pool)
    : owner(owner), context(context), driver(context.driver), pool(pool) {
  Context::Scope scope(context);
  driver.check(driver.streamCreate(&handle, streamNonBlocking),
               "create a GPU stream");
}

CudaStream::~CudaStream() {
  Context::Scope scope(context);
  // Queued work may still use the scratch that is about to be lent again.
  driver.streamSynchronize(handle);
  driver.streamDestroy(handle);
}

void CudaStream::upload(void *toDevice, const void *fromHost, size_t bytes) {
  copy(bytes, [&] {
    return driver.memcpyHtoDAsync(reinterpret_cast<Address>(toDevice), fromHost,
                                  bytes, handle);
  });
}

void CudaStream::download(void *toHost, const void *fromDevice, size_t bytes) {
  copy(bytes, [&] {
    return driver.memcpyDtoHAsync(toHost, reinterpret_cast<Address>(fromDevice),
                                  bytes, handle);
  });
}

void CudaStream::copy(size_t bytes, const std::function<Result()> &queueCopy) {
  if (bytes != 0) {
    Context::Scope scope(context);
    std::lock_guard lock(mutex);
    driver.check(queueCopy(), "copy between the host and the GPU");
  }
  synchronize();
}

void CudaStream::synchronize() {
  Context::Scope scope(context);
  driver.check(driver.streamSynchronize(handle), "finish the GPU's work");
}

Address CudaStream::findScratch(size_t bytes) {
  if (bytes == 0)
    return 0;

  CaptureStatus status = CaptureStatus::None;
  uint64_t captureId = 0;
  CUgraph_st *graph = nullptr;
  driver.check(driver.streamGetCaptureInfo(handle, &status, &captureId, &graph,
                                           nullptr, nullptr),
               "ask whether a GPU stream is being captured");

  if (status == CaptureStatus::None) {
    if (!eagerScratch || eagerScratch->bytes < bytes) {
      // Queued work may still use the block that this gives back.
      if (eagerScratch)
        synchronize();
      eagerScratch = pool.borrow(bytes);
    }
    return eagerScratch->address;
  }

  // A graph may be replayed on any stream, beside this one's later launches.
  if (status != CaptureStatus::Active)
    throw Error("cannot launch a kernel: an earlier error has invalidated the "
                "stream's capture");
  if (captureId != graphCaptureId || graphScratch.bytes < bytes) {
    graphScratch = pool.borrowForGraph(bytes, graph);
    graphCaptureId = captureId;
  }
  return graphScratch.address;
}

void CudaStream::enqueue(const Module &module, const Plan &plan,
                         size_t scratchBytes, const Evaluator &evaluate) {
  Context::Scope scope(context);
  std::lock_guard lock(mutex);
  std::span<const uint64_t> values = evaluate(findScratch(scratchBytes));

  for (const Launch &launch : plan.launches)
    if (values[launch.groups] > mostBlocks)
      throw Error("cannot launch " + std::to_string(values[launch.groups]) +
                  " blocks: CUDA allows " + std::to_string(mostBlocks));

  for (const Launch &launch : plan.launches) {
    LaunchConfig config{.gridDimX =
                            static_cast<unsigned>(values[launch.groups]),
                        .blockDimX = launch.threadsPerGroup,
                        .hStream = handle};
    if (config.gridDimX == 0)
      continue;
    parameters.clear();
    for (TermId argument : launch.arguments)
      parameters.push_back(const_cast<uint64_t *>(&values[argument]));
    CUfunc_st *function =
        static_cast<const CudaModule &>(module).function(launch.function);
    driver.check(
        driver.launchKernelEx(&config, function, parameters.data(), nullptr),
        "launch a kernel");
  }
}

} // namespace tally::cuda

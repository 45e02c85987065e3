#ifndef TALLY_RUNTIME_CUDA_CUDASTREAM_H
#define TALLY_RUNTIME_CUDA_CUDASTREAM_H

#include "runtime/Device.h"
#include "runtime/cuda/ScratchPool.h"

#include <mutex>

namespace tally::cuda {

/// A CUDA stream that does not wait for the default stream.
class CudaStream final : public Stream {
public:
  CudaStream(Device &owner, const Context &context, ScratchPool &pool);
  ~CudaStream() override;

  Device &device() const override { return owner; }
  void *nativeHandle() const override { return handle; }

  void upload(void *toDevice, const void *fromHost, size_t bytes) override;
  void download(void *toHost, const void *fromDevice, size_t bytes) override;
  void synchronize() override;
  void enqueue(const Module &module, const Plan &plan, size_t scratchBytes,
               const Evaluator &evaluate) override;

private:
  void copy(size_t bytes, const std::function<Result()> &queueCopy);
  Address findScratch(size_t bytes);

  Device &owner;
  const Context &context;
  const Driver &driver;
  ScratchPool &pool;
  CUstream_st *handle = nullptr;

  /// Keeps the launches of one plan together, and guards what follows.
  std::mutex mutex;
  ScratchPool::Loan eagerScratch;
  /// Of the latest capture, whose graph owns it.
  ScratchBlock graphScratch;
  uint64_t graphCaptureId = 0;
  std::vector<void *> parameters;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_CUDASTREAM_H

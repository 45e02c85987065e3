#ifndef TALLY_RUNTIME_CUDA_GPUS_H
#define TALLY_RUNTIME_CUDA_GPUS_H

#include "runtime/cuda/CudaDevice.h"

namespace tally::cuda {

/// The GPUs of one driver, each opened once. The functions of tally/Device.h
/// use those of the machine's own driver.
class Gpus {
public:
  explicit Gpus(const Driver &driver) : driver(driver) {}

  const std::shared_ptr<CudaDevice> &open(unsigned ordinal);
  /// As cudaDeviceOf.
  std::shared_ptr<Device> ownerOf(const void *address);
  /// As cudaStream.
  Stream &stream(void *nativeHandle);

private:
  CudaDevice &deviceOf(CUctx_st *context);
  CudaDevice &openFor(CUctx_st *context);

  Driver driver;
  InsertOnlyList<std::shared_ptr<CudaDevice>> devices;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_GPUS_H

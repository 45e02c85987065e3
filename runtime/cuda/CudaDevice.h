#ifndef TALLY_RUNTIME_CUDA_CUDADEVICE_H
#define TALLY_RUNTIME_CUDA_CUDADEVICE_H

#include "runtime/Device.h"
#include "runtime/cuda/Driver.h"

namespace tally::cuda {

/// As `openCuda`, through this driver.
std::shared_ptr<Device> openDevice(const Driver &driver, unsigned ordinal);

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_CUDADEVICE_H

#ifndef TALLY_RUNTIME_CUDA_CUDAMODULE_H
#define TALLY_RUNTIME_CUDA_CUDAMODULE_H

#include "runtime/Device.h"
#include "runtime/cuda/Context.h"

namespace tally::cuda {

/// A variant's PTX, compiled by the driver.
class CudaModule final : public Module {
public:
  CudaModule(const Context &context, const Variant &variant);

  CUfunc_st *function(unsigned position) const { return functions[position]; }

private:
  std::unique_ptr<CUmod_st, std::function<void(CUmod_st *)>> handle;
  std::vector<CUfunc_st *> functions;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_CUDAMODULE_H

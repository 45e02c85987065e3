#ifndef TALLY_RUNTIME_CUDA_CUDAMODULE_H
#define TALLY_RUNTIME_CUDA_CUDAMODULE_H

#include "runtime/Device.h"
#include "runtime/cuda/Context.h"

#include <atomic>

namespace tally::cuda {

/// Code on the GPU. Streams and graphs share it while their work may run it.
struct Code {
  CUmod_st *handle = nullptr;
  std::vector<CUfunc_st *> functions;
  /// Whether its module is gone, so that no more work will be queued.
  std::atomic<bool> isDropped = false;
};

/// Loads and unloads code. Unloading may wait for the GPU, and a graph's
/// callback may not call CUDA, so code that loses its last owner is only noted.
class CodeLoader {
public:
  explicit CodeLoader(const Context &context);
  CodeLoader(const CodeLoader &) = delete;
  ~CodeLoader() { unloadUnused(); }

  std::shared_ptr<Code> load(const Variant &variant);
  void unloadUnused();

private:
  struct Unused;

  const Context &context;
  std::shared_ptr<Unused> unused;
};

/// A variant's code, compiled by the driver.
class CudaModule final : public Module {
public:
  CudaModule(CodeLoader &loader, const Variant &variant)
      : loader(loader), shared(loader.load(variant)) {}
  ~CudaModule() override;

  const std::shared_ptr<Code> &code() const { return shared; }

private:
  CodeLoader &loader;
  std::shared_ptr<Code> shared;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_CUDAMODULE_H

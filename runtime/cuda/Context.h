#ifndef TALLY_RUNTIME_CUDA_CONTEXT_H
#define TALLY_RUNTIME_CUDA_CONTEXT_H

#include "runtime/cuda/Driver.h"

namespace tally::cuda {

/// Pinned memory is the host's, and kernels reach it at the same address.
/// Zeroed memory is the device's, and holds zeros by the time it is allocated.
enum class Space : uint8_t { Device, Pinned, Zeroed };

/// A reference to a GPU's primary context, which the CUDA runtime and every
/// framework in the process share.
class Context {
public:
  Context(const Driver &driver, int device);
  Context(const Context &) = delete;
  ~Context();

  /// While it lives the context is current on this thread. Afterwards the
  /// thread is as it was.
  class Current {
  public:
    /// Does not throw, so that destructors can use it. If the context cannot
    /// be entered, the call that follows fails and says why.
    explicit Current(const Context &context) : driver(context.driver) {
      CUctx_st *current = nullptr;
      driver.ctxGetCurrent(&current);
      pushed = current != context.handle &&
               driver.ctxPushCurrent(context.handle) == Result::Success;
    }
    Current(const Current &) = delete;
    ~Current() {
      if (CUctx_st *popped = nullptr; pushed)
        driver.ctxPopCurrent(&popped);
    }

  protected:
    const Driver &driver;

  private:
    bool pushed;
  };

  /// Also lets the thread allocate, wait and load code without breaking a
  /// stream capture. It surrounds every use of the driver but a warm launch.
  class Scope : Current {
  public:
    explicit Scope(const Context &context);
    ~Scope();

  private:
    CaptureMode otherMode = CaptureMode::Relaxed;
  };

  bool is(CUctx_st *context) const { return context == handle; }

  Address allocate(size_t bytes, Space space) const;
  void free(Address address, Space space) const;

  const Driver driver;

private:
  int device;
  CUctx_st *handle = nullptr;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_CONTEXT_H

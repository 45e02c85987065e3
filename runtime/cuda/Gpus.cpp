#include "runtime/cuda/Gpus.h"

#include "tally/Error.h"

namespace tally {
namespace cuda {

const std::shared_ptr<CudaDevice> &Gpus::open(unsigned ordinal) {
  return devices.findOrAdd(
      [&](const auto &device) { return device->ordinal == ordinal; },
      [&] { return CudaDevice::open(driver, ordinal); });
}

std::shared_ptr<Device> Gpus::ownerOf(const void *address) {
  MemoryKind kind = findMemoryKind(driver, address);
  if (kind.type != MemoryType::Device && !kind.isManaged)
    return nullptr;
  return open(kind.ordinal);
}

CudaDevice &Gpus::deviceOf(CUctx_st *context) {
  if (auto *found = devices.find(
          [&](const auto &device) { return device->context().is(context); }))
    return **found;
  return openFor(context);
}

[[gnu::noinline]] CudaDevice &Gpus::openFor(CUctx_st *context) {
  constexpr std::string_view action = "find the GPU of a stream";
  // The driver's handle of a GPU is its ordinal.
  int ordinal = 0;
  driver.check(driver.ctxPushCurrent(context), action);
  Result result = driver.ctxGetDevice(&ordinal);
  CUctx_st *popped = nullptr;
  driver.ctxPopCurrent(&popped);
  driver.check(result, action);

  CudaDevice &device = *open(ordinal);
  if (!device.context().is(context))
    throw Error("cannot use a stream of another context than the GPU's primary "
                "one, in which Tally and the CUDA runtime work");
  return device;
}

Stream &Gpus::stream(void *nativeHandle) {
  CUctx_st *context = nullptr;
  if (reinterpret_cast<uintptr_t>(nativeHandle) > streamPerThread)
    driver.check(
        driver.streamGetCtx(static_cast<CUstream_st *>(nativeHandle), &context),
        "find the GPU of a stream");
  else
    // This fails if the driver has not started, and then there is none.
    driver.ctxGetCurrent(&context);
  return (context ? deviceOf(context) : *open(0)).stream(nativeHandle);
}

} // namespace cuda

namespace {

/// Never destroyed: at exit the driver may be gone before its last user.
struct Machine {
  static Machine &get() {
    static auto *machine = new Machine;
    return *machine;
  }

  Machine() {
    try {
      gpus.emplace(cuda::Driver::load("libcuda.so.1"));
    } catch (const Error &error) {
      whyNone = error.what();
    }
  }

  cuda::Gpus &require() {
    if (!gpus)
      throw Error(whyNone);
    return *gpus;
  }

  std::optional<cuda::Gpus> gpus;
  std::string whyNone;
};

} // namespace

std::shared_ptr<Device> openCuda(unsigned ordinal) {
  return Machine::get().require().open(ordinal);
}

std::shared_ptr<Device> cudaDeviceOf(const void *address) {
  std::optional<cuda::Gpus> &gpus = Machine::get().gpus;
  return gpus ? gpus->ownerOf(address) : nullptr;
}

Stream &cudaStream(void *nativeHandle) {
  return Machine::get().require().stream(nativeHandle);
}

} // namespace tally

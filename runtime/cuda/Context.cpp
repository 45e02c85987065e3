#include "runtime/cuda/Context.h"

#include <algorithm>

namespace tally::cuda {

Context::Context(const Driver &driver, int device)
    : driver(driver), device(device) {
  driver.check(driver.primaryCtxRetain(&handle, device), "open the GPU");
}

Context::~Context() { driver.primaryCtxRelease(device); }

Context::Scope::Scope(const Context &context) : driver(context.driver) {
  CUctx_st *current = nullptr;
  driver.ctxGetCurrent(&current);
  pushed = current != context.handle &&
           driver.ctxPushCurrent(context.handle) == Result::Success;
  driver.exchangeCaptureMode(&otherMode);
}

Context::Scope::~Scope() {
  driver.exchangeCaptureMode(&otherMode);
  CUctx_st *popped = nullptr;
  if (pushed)
    driver.ctxPopCurrent(&popped);
}

Address Context::allocate(size_t bytes, Space space) const {
  Scope scope(*this);
  std::string action = "allocate " + std::to_string(bytes) + " bytes ";
  // The driver refuses to allocate nothing.
  bytes = std::max<size_t>(bytes, 1);
  if (space == Space::Pinned) {
    void *memory = nullptr;
    driver.check(driver.memHostAlloc(&memory, bytes, hostAllocDeviceMap),
                 action + "of pinned memory");
    return reinterpret_cast<Address>(memory);
  }
  Address address = 0;
  driver.check(driver.memAlloc(&address, bytes), action + "on the GPU");
  return address;
}

void Context::free(Address address, Space space) const {
  Scope scope(*this);
  if (space == Space::Pinned)
    driver.memFreeHost(reinterpret_cast<void *>(address));
  else
    driver.memFree(address);
}

} // namespace tally::cuda

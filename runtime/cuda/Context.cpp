#include "runtime/cuda/Context.h"

#include <algorithm>

namespace tally::cuda {

Context::Context(const Driver &driver, int device)
    : driver(driver), device(device) {
  driver.check(driver.primaryCtxRetain(&handle, device), "open the GPU");
}

Context::~Context() { driver.primaryCtxRelease(device); }

Context::Scope::Scope(const Context &context)
    : driver(context.driver),
      pushed(driver.ctxPushCurrent(context.handle) == Result::Success) {
  driver.exchangeCaptureMode(&otherMode);
}

Context::Scope::~Scope() {
  driver.exchangeCaptureMode(&otherMode);
  CUctx_st *popped = nullptr;
  if (pushed)
    driver.ctxPopCurrent(&popped);
}

Address Context::allocate(size_t bytes) const {
  Scope scope(*this);
  Address address = 0;
  // The driver refuses to allocate nothing.
  driver.check(driver.memAlloc(&address, std::max<size_t>(bytes, 1)),
               "allocate " + std::to_string(bytes) + " bytes on the GPU");
  return address;
}

void Context::free(Address address) const {
  Scope scope(*this);
  driver.memFree(address);
}

} // namespace tally::cuda

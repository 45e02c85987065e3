#include "runtime/cuda/Context.h"

#include <algorithm>

namespace tally::cuda {

Context::Context(const Driver &driver, int device)
    : driver(driver), device(device) {
  driver.check(driver.primaryCtxRetain(&handle, device), "open the GPU");
}

Context::~Context() { driver.primaryCtxRelease(device); }

Context::Scope::Scope(const Context &context) : Current(context) {
  driver.exchangeCaptureMode(&otherMode);
}

Context::Scope::~Scope() { driver.exchangeCaptureMode(&otherMode); }

/// On a stream of its own, which no capture records and which waits for no
/// other work.
static Result zero(const Driver &driver, Address address, size_t bytes) {
  CUstream_st *stream = nullptr;
  Result result = driver.streamCreate(&stream, streamNonBlocking);
  if (result != Result::Success)
    return result;
  result = driver.memsetD8Async(address, 0, bytes, stream);
  if (result == Result::Success)
    result = driver.streamSynchronize(stream);
  driver.streamDestroy(stream);
  return result;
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
  if (space == Space::Zeroed)
    if (Result result = zero(driver, address, bytes);
        result != Result::Success) {
      free(address, space);
      driver.fail(result, "clear memory on the GPU");
    }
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

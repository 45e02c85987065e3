#include "runtime/cuda/Driver.h"

#include "tally/Error.h"

#include <dlfcn.h>

namespace tally::cuda {

Driver Driver::load(const char *library) {
  // Never closed: the driver's threads outlive every use of it.
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw Error(std::string("cannot use a GPU: no NVIDIA driver was found (") +
                dlerror() + ")");

  Driver driver;
  auto find = [&]<typename Function>(Function &function, const char *symbol) {
    function = reinterpret_cast<Function>(dlsym(handle, symbol));
    if (!function)
      throw Error("cannot use a GPU: Tally needs a driver for CUDA 12.0 or "
                  "later, but " +
                  std::string(library) + " (CUDA " + driver.version() +
                  ") has no " + symbol);
  };
#define TALLY_FIND(member, symbol, ...) find(driver.member, #symbol);
  TALLY_CUDA_FUNCTIONS(TALLY_FIND)
#undef TALLY_FIND
  return driver;
}

std::string Driver::version() const {
  int number = 0;
  if (!driverGetVersion || driverGetVersion(&number) != Result::Success)
    return "unknown";
  return std::to_string(number / 1000) + "." +
         std::to_string(number % 1000 / 10);
}

std::string Driver::describe(Result result) const {
  const char *name = nullptr, *text = nullptr;
  if (getErrorName(result, &name) != Result::Success ||
      getErrorString(result, &text) != Result::Success)
    return "CUDA error " + std::to_string(static_cast<unsigned>(result));
  return std::string(name) + " (" + text + ")";
}

void Driver::fail(Result result, std::string_view action) const {
  throw Error("cannot " + std::string(action) + ": " + describe(result));
}

} // namespace tally::cuda

#include "runtime/cuda/Driver.h"

#include "tally/Error.h"

#include <algorithm>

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

  // Every function of a stub fails, even those that describe errors.
  if (int version = 0; driver.driverGetVersion(&version) == Result::StubLibrary)
    throw Error("cannot use a GPU: " + std::string(library) +
                " is the CUDA toolkit's stub, not the NVIDIA driver; take its "
                "folder off the library path");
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
  auto number = static_cast<unsigned>(result);
  const char *name = nullptr, *text = nullptr;
  bool isKnown = getErrorName(result, &name) == Result::Success &&
                 getErrorString(result, &text) == Result::Success;
  std::string description = isKnown ? std::string(name) + " (" + text + ")"
                                    : "CUDA error " + std::to_string(number);
  if (std::ranges::count(fatalResults, number) != 0)
    description += ". Any earlier work on the GPU may be the cause, and CUDA "
                   "cannot go on until the process is restarted";
  return description;
}

void Driver::fail(Result result, std::string_view action) const {
  throw Error("cannot " + std::string(action) + ": " + describe(result));
}

} // namespace tally::cuda

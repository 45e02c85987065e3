// The fake driver as a libcuda.so.1, for whole programs to load. It takes all
// memory for pinned.
//
// TALLY_TEST_FAULT="cuMemAlloc_v2 2" makes that function give that result. With
// a result of 0 the function is missing, as from an older driver.

#include "test/unit/FakeDriver.h"

#include <sstream>

using namespace tally::cuda;

static unsigned fault = 0;

static const Driver &getWorkingDriver() {
  static const FakeDriver &driver = *[] {
    auto *made = new FakeDriver;
    made->createStream(0);
    made->functions.pointerGetAttributes = [](auto, auto, void **values, auto) {
      *static_cast<MemoryType *>(values[0]) = MemoryType::Pinned;
      return Result::Success;
    };
    return made;
  }();
  return driver.functions;
}

template <typename Function>
static Function *choose(std::string_view symbol, Function *working) {
  const char *setting = std::getenv("TALLY_TEST_FAULT");
  std::string failing;
  std::istringstream(setting ? setting : "") >> failing >> fault;
  if (symbol != failing)
    return working;
  if (fault == 0)
    return nullptr;
  return [](auto...) { return Result{fault}; };
}

// dlsym gives whatever the resolver of an indirect function returns.
#define EXPORT(member, symbol, ...)                                            \
  extern "C" auto *resolve##symbol() {                                         \
    return choose(#symbol, getWorkingDriver().member);                         \
  }                                                                            \
  extern "C" Result symbol(__VA_ARGS__)                                        \
      __attribute__((ifunc("resolve" #symbol), visibility("default")));
TALLY_CUDA_FUNCTIONS(EXPORT) // NOLINT(readability-identifier-naming)

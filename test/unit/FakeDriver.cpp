#include "test/unit/FakeDriver.h"

#include <gtest/gtest.h>

namespace tally::cuda {

// The driver's functions are plain pointers, with no room for state.
static FakeDriver *fake = nullptr;

/// Makes `function` do `action`, if any, and succeed.
template <typename... Parameters, typename Action = decltype([](auto...) {})>
static void succeed(Result (*&function)(Parameters...), Action = {}) {
  function = [](Parameters... parameters) {
    Action{}(parameters...);
    return Result::Success;
  };
}

static void fakeDevice(Driver &driver) {
  driver.init = [](unsigned) { return fake->initResult; };
  succeed(driver.driverGetVersion, [](int *version) { *version = 12040; });
  succeed(driver.getErrorName, [](Result, auto name) { *name = "NAME"; });
  succeed(driver.getErrorString, [](Result, auto text) { *text = "text"; });
  succeed(driver.deviceGetCount, [](int *count) { *count = 1; });
  succeed(driver.deviceGetName, [](char *name, int bytes, int) {
    std::string_view("Fake").copy(name, bytes);
  });
  succeed(driver.deviceGetAttribute, [](int *value, DeviceAttribute key, int) {
    *value = key == DeviceAttribute::Major ? fake->major : fake->minor;
  });
  succeed(driver.ctxPushCurrent, [](auto) { ++fake->contextDepth; });
  succeed(driver.ctxPopCurrent, [](auto) { --fake->contextDepth; });
  succeed(driver.exchangeCaptureMode,
          [](CaptureMode *mode) { std::swap(*mode, fake->captureMode); });
}

static void fakeWork(Driver &driver) {
  succeed(driver.memAlloc, [](Address *address, size_t) {
    EXPECT_GT(fake->contextDepth, 0);
    EXPECT_EQ(fake->captureMode, CaptureMode::Relaxed);
    *address = Address(++fake->allocations) << 32;
    fake->liveMemory.insert(*address);
  });
  succeed(driver.memFree, [](Address address) {
    EXPECT_EQ(fake->liveMemory.erase(address), 1u);
  });
  driver.moduleLoadDataEx = [](CUmod_st **, const void *, unsigned,
                               JitOption *options, void **values) {
    EXPECT_EQ(options[0], JitOption::ErrorLog);
    std::string_view("the log").copy(static_cast<char *>(values[0]),
                                     reinterpret_cast<size_t>(values[1]));
    return fake->loadResult;
  };
  succeed(driver.streamSynchronize, [](auto) { ++fake->waits; });
  succeed(driver.streamGetCaptureInfo,
          [](auto, CaptureStatus *status, uint64_t *id, auto...) {
            *id = fake->captureId;
            *status = *id ? CaptureStatus::Active : CaptureStatus::None;
          });
  succeed(driver.userObjectCreate, [](auto, void *data, auto destroy, auto...) {
    fake->userObjects.emplace_back(destroy, data);
  });
  succeed(driver.launchKernelEx, [](auto, auto, void **parameters, auto) {
    EXPECT_GT(fake->contextDepth, 0);
    fake->launches.push_back(*static_cast<uint64_t *>(parameters[0]));
  });
}

FakeDriver::FakeDriver() {
  fake = this;
#define DO_NOTHING(member, ...) succeed(functions.member);
  TALLY_CUDA_FUNCTIONS(DO_NOTHING)
  fakeDevice(functions);
  fakeWork(functions);
}

void FakeDriver::destroyGraphs() {
  for (auto [destroy, data] : userObjects)
    destroy(data);
  userObjects.clear();
}

} // namespace tally::cuda

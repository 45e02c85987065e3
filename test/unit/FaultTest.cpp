// A driver that fails, and what the next call finds.

#include "runtime/LoadedVariant.h"
#include "test/unit/FakeDriver.h"
#include "test/unit/FakeVariant.h"
#include "test/unit/Support.h"

namespace tally::cuda {
namespace {

constexpr Result outOfMemory{2}, illegalAddress{700}, outOfResources{701};

/// The call that takes this to zero fails.
int callsUntilFault = 0;
Result fault = Result::Success;

template <auto Member>
void makeFallible(Driver &driver) {
  static auto original = driver.*Member;
  driver.*Member = [](auto... parameters) {
    return --callsUntilFault == 0 ? fault : original(parameters...);
  };
}

template <auto... Members>
Driver withFallible(Driver driver) {
  (makeFallible<Members>(driver), ...);
  callsUntilFault = 0;
  return driver;
}

void failCall(int number, Result result) {
  callsUntilFault = number;
  fault = result;
}

/// Two launches, which between them use all that a stream can provide.
Variant makeDemandingVariant() {
  Variant variant = makeFakeVariant(Term::Kind::Relay);
  Plan &plan = variant.whole;
  plan.launches.push_back({.groups = 0, .arguments = {TermId{4}}});
  plan.terms.push_back({Term::Kind::Status});
  return variant;
}

BoundCall callOn(uint64_t count, std::vector<uint64_t> table = {}) {
  BoundCall call{};
  call.count = count;
  call.table = std::move(table);
  return call;
}

/// Loads, launches, grows the scratch, captures and waits.
void work(FakeDriver &driver, const std::shared_ptr<Device> &device,
          Stream &stream) {
  LoadedVariant variant(device, {}, makeDemandingVariant());
  variant.launch(stream, callOn(2, {1}));
  variant.launch(stream, callOn(1 << 21));
  StreamImpl::of(stream).borrowMemory(100);
  driver.captureId = 1;
  variant.launch(stream, callOn(2, {1}));
  driver.captureId = 0;
  uint64_t word = 0;
  stream.download(&word, &word, sizeof(word));
}

/// Returns whether the driver got as many calls as that.
bool survivesFaultInCall(int number) {
  SCOPED_TRACE(number);
  FakeDriver driver;
  Driver functions = withFallible<
      &Driver::init, &Driver::deviceGetCount, &Driver::deviceGet,
      &Driver::deviceGetName, &Driver::deviceGetAttribute,
      &Driver::primaryCtxRetain, &Driver::memAlloc, &Driver::memHostAlloc,
      &Driver::memcpyHtoDAsync, &Driver::memcpyDtoHAsync,
      &Driver::memsetD8Async, &Driver::moduleLoadDataEx,
      &Driver::moduleGetFunction, &Driver::streamCreate,
      &Driver::streamSynchronize, &Driver::streamGetId, &Driver::streamGetCtx,
      &Driver::streamIsCapturing, &Driver::streamGetCaptureInfo,
      &Driver::eventCreate, &Driver::eventRecord, &Driver::userObjectCreate,
      &Driver::graphRetainUserObject, &Driver::launchKernelEx>(
      driver.functions);
  std::shared_ptr<Device> device;
  std::unique_ptr<Stream> stream;
  auto openAndWork = [&] {
    if (!device)
      device = CudaDevice::open(functions, 0);
    if (!stream)
      stream = device->createStream();
    work(driver, device, *stream);
  };

  failCall(number, outOfMemory);
  try {
    openAndWork();
  } catch (const Error &error) {
    std::string message = error.what();
    EXPECT_TRUE(message.starts_with("cannot ")) << message;
    EXPECT_NE(message.find(": NAME (text)"), std::string::npos) << message;
  }
  bool hasFailed = std::exchange(callsUntilFault, 0) <= 0;
  EXPECT_TRUE(driver.contexts.empty());
  EXPECT_EQ(driver.captureMode, CaptureMode::Global);

  driver.captureId = 0;
  driver.launches.clear();
  openAndWork();
  EXPECT_EQ(driver.launches.size(), 6u);
  for (size_t i = 0; i < driver.launches.size(); i += 2)
    EXPECT_TRUE(driver.cleared.contains(driver.launches[i].word));

  driver.destroyGraphs();
  stream.reset();
  device.reset();
  EXPECT_TRUE(driver.liveMemory.empty());
  EXPECT_TRUE(driver.pinnedMemory.empty());
  EXPECT_EQ(driver.liveModules, 0);
  return hasFailed;
}

TEST(CudaFault, AnyOneCallOfTheDriverMayFail) {
  int number = 1;
  while (survivesFaultInCall(number))
    ++number;
  EXPECT_GT(number, 50);
}

TEST(CudaFault, AFailedCallLeavesNoWorkBehind) {
  FakeDriver driver;
  std::shared_ptr<Device> device = CudaDevice::open(
      withFallible<&Driver::launchKernelEx>(driver.functions), 0);
  std::unique_ptr<Stream> stream = device->createStream();
  LoadedVariant variant(device, {}, makeDemandingVariant());
  variant.reserve(*stream, callOn(2));
  for (const BoundCall &call : {callOn(2), callOn(2, {1})}) {
    driver.launches.clear();
    driver.waits = 0;
    failCall(2, outOfResources);
    EXPECT_ERROR(variant.launch(*stream, call), "cannot launch a kernel: NAME");
    EXPECT_EQ(driver.launches.size(), 1u);
    EXPECT_EQ(driver.waits, 1);
  }
}

TEST(CudaFault, AFullGpuGetsBackWhatTheStreamNoLongerUses) {
  FakeDriver driver;
  std::shared_ptr<Device> device = CudaDevice::open(driver.functions, 0);
  std::unique_ptr<Stream> stream = device->createStream();
  LoadedVariant variant(device, {}, makeFakeVariant());
  StreamImpl &lender = StreamImpl::of(*stream);

  driver.capacity = 1;
  lender.borrowMemory(1000);
  Buffer result = lender.borrowMemory(5000);
  EXPECT_EQ(driver.waits, 1);
  EXPECT_ERROR(variant.launch(*stream, callOn(2)), "bytes on the GPU: NAME");
  result.reset();
  variant.launch(*stream, callOn(2));

  driver.capacity = 2;
  for (uint64_t bytes : {1 << 21, 1 << 22})
    variant.launch(*stream, callOn(bytes));
  EXPECT_EQ(driver.launches.size(), 3u);
  EXPECT_EQ(driver.waits, 3);
}

TEST(CudaFault, OnlyAFatalErrorAsksForARestart) {
  FakeDriver driver;
  EXPECT_EQ(driver.functions.describe(outOfResources), "NAME (text)");
  EXPECT_TRUE(driver.functions.describe(illegalAddress)
                  .ends_with("until the process is restarted"));
}

} // namespace
} // namespace tally::cuda

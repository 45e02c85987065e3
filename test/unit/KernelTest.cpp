// How a Kernel finds its variants, with a source that compiles nothing.

#include "runtime/Fetch.h"
#include "runtime/LoadedVariant.h"
#include "runtime/VariantSource.h"
#include "test/unit/FakeDriver.h"
#include "test/unit/FakeVariant.h"
#include "test/unit/Support.h"

#include <cstring>
#include <latch>

namespace tally {
namespace {

using enum DType;
using Load = std::function<std::unique_ptr<PlanRunner>(Device &, VariantKey)>;

class FakeSource final : public VariantSource {
public:
  explicit FakeSource(Load loader) : loader(std::move(loader)) {}

  const Signature &signature() const override { return sum; }
  const std::string &text() const override { return sum.name; }
  std::unique_ptr<PlanRunner> load(Device &device, const VariantKey &key,
                                   const BoundCall &) const override {
    return loader(device, key);
  }
  std::string emit(const std::string &target, const VariantKey &key,
                   const BoundCall &, Format) const override {
    return target + " " + std::to_string(key.form.rowRank);
  }

private:
  Signature sum = {
      "sum", {{"x", F32, true, {}, {}}}, {{"result", F32, false, {}, {}}}};
  Load loader;
};

class IdleRunner final : public PlanRunner {
  unsigned stateBytes() const override { return 0; }
  void run(Stream &, const Signature &, PlanKind, const BoundCall &,
           PlanFacts) const override {}
  Cost costOf(const BoundCall &) const override { return {}; }
};

class Variants : public testing::Test {
protected:
  View at(uint64_t address, std::vector<uint64_t> shape) const {
    return {device.get(), reinterpret_cast<void *>(address), F32,
            std::move(shape)};
  }
  Call flat(uint64_t address = 1024, uint64_t length = 8) const {
    return {{at(address, {length})}, {at(16, {})}};
  }
  Call grid(uint64_t rows, uint64_t length) const {
    return {{at(1024, {rows, length})}, {at(16, {rows})}, Axes{{1}}};
  }

  std::shared_ptr<Device> device = openCpu(1);
};

TEST_F(Variants, TheHostNeedsOneForAllFlatCalls) {
  std::vector<VariantKey> keys;
  Kernel kernel = makeKernel(
      std::make_unique<FakeSource>([&](Device &, const VariantKey &key) {
        keys.push_back(key);
        return std::make_unique<IdleRunner>();
      }));
  for (uint64_t address : {1024, 1028, 1029})
    kernel.launch(device->stream(), flat(address, address));
  kernel.launch(device->stream(), grid(0, 8));
  EXPECT_EQ(keys, std::vector<VariantKey>{{{.alignment = Alignment::Byte}}});

  for (uint64_t length : {5, 8, 9})
    kernel.launch(device->stream(), grid(2, length));
  EXPECT_EQ(keys.size(), 3u);
}

TEST_F(Variants, AreLoadedOnceAndHoldUpNoWarmCall) {
  std::atomic<int> loads = 0;
  std::latch isLoading(1), warmCallIsDone(1);
  Kernel kernel = makeKernel(
      std::make_unique<FakeSource>([&](Device &, const VariantKey &key) {
        ++loads;
        if (!key.form.isFlat()) {
          isLoading.count_down();
          warmCallIsDone.wait();
        }
        return std::make_unique<IdleRunner>();
      }));
  kernel.launch(device->stream(), flat());
  onThreads(8, [&](unsigned thread) {
    if (thread != 0) {
      kernel.launch(device->stream(), grid(2, 8));
      return;
    }
    isLoading.wait();
    kernel.launch(device->stream(), flat());
    warmCallIsDone.count_down();
  });
  EXPECT_EQ(loads, 2);
}

TEST_F(Variants, AFailedLoadIsTriedAgain) {
  int loads = 0;
  Kernel kernel =
      makeKernel(std::make_unique<FakeSource>([&](Device &, const auto &) {
        if (++loads == 1)
          throw Error("out of memory");
        return std::make_unique<IdleRunner>();
      }));
  EXPECT_ERROR(kernel.launch(device->stream(), flat()), "out of memory");
  kernel.launch(device->stream(), flat());
  EXPECT_EQ(loads, 2);
}

class FakeGpu : public testing::Test {
protected:
  Call sumOf(uint64_t address, const Device *named) const {
    return {{View{named, reinterpret_cast<void *>(address), F32, {8}}},
            {View{device.get(), reinterpret_cast<void *>(16), F32, {}}}};
  }

  cuda::FakeDriver driver;
  std::shared_ptr<Device> device = cuda::CudaDevice::open(driver.functions, 0);
  std::unique_ptr<Stream> stream = device->createStream();
  int loads = 0;
  Kernel kernel = makeKernel(
      std::make_unique<FakeSource>([this](Device &gpu, const VariantKey &key) {
        ++loads;
        Variant variant = makeFakeVariant(Term::Kind::ResultAddress);
        variant.form = key.form;
        variant.passes = 2;
        return loadRunner(gpu, variant);
      }));
};

TEST_F(FakeGpu, AfterPreloadingNothingIsCompiledOrAllocated) {
  kernel.preload(*stream, {{View{nullptr, nullptr, F32, {8}}}, {}});
  EXPECT_TRUE(driver.launches.empty());
  EXPECT_EQ(loads, 3);
  int allocations = driver.allocations + driver.pinnedAllocations;
  for (uint64_t address : {1024, 1028, 1029})
    kernel.fetch(*stream, sumOf(address, device.get()));
  EXPECT_EQ(loads, 3);
  EXPECT_EQ(driver.allocations + driver.pinnedAllocations, allocations);
}

TEST_F(FakeGpu, FetchesThroughPinnedMemoryWithOneWait) {
  Call call = sumOf(1024, device.get());
  EXPECT_TRUE(kernel.fetch(*stream, call).empty());
  call.results.clear();
  ASSERT_EQ(kernel.fetch(*stream, call).size(), 1u);
  EXPECT_TRUE(driver.pinnedMemory.contains(
      reinterpret_cast<void *>(driver.launches.back().word)));
  EXPECT_EQ(driver.waits, 2);

  call.rows = Axes{};
  EXPECT_ERROR(kernel.fetch(*stream, call), "only a call with one row");
}

class FakeFetch : public FakeGpu {
protected:
  /// Whether the fetch of this result had to wait for the stream.
  bool waitsFor(uint32_t bits, uint64_t address = 1024) {
    driver.runKernel = [&](uint64_t result) {
      std::memcpy(reinterpret_cast<void *>(result), &bits, sizeof(bits));
    };
    Call call = sumOf(address, device.get());
    call.results.clear();
    int waits = driver.waits;
    EXPECT_EQ(kernel.fetch(*stream, call).at(0).bits, bits);
    driver.runKernel = nullptr;
    return driver.waits != waits;
  }

  void launchSegments() {
    segments.launch(*stream, {.count = 2,
                              .argumentAddresses = {},
                              .argumentBits = {},
                              .resultAddresses = {}});
  }

  LoadedVariant segments{device, {}, makeFakeVariant(Term::Kind::Status)};
};

TEST_F(FakeFetch, ReturnsOnceItSeesTheResult) {
  EXPECT_FALSE(waitsFor(0));
  EXPECT_FALSE(waitsFor(UINT32_MAX));
  EXPECT_TRUE(waitsFor(static_cast<uint32_t>(Fetch::mark)));
  EXPECT_TRUE(waitsFor(1, /*address=*/1025));
}

TEST_F(FakeFetch, WaitsIfThereMayBeWrongOffsetsToReport) {
  launchSegments();
  EXPECT_TRUE(waitsFor(1));
  EXPECT_FALSE(waitsFor(1));

  driver.captureId = 1;
  launchSegments();
  driver.captureId = 0;
  EXPECT_TRUE(waitsFor(1));
  EXPECT_TRUE(waitsFor(1));
  driver.destroyGraphs();
  EXPECT_FALSE(waitsFor(1));
}

TEST_F(FakeFetch, IsRefusedBeforeItAddsToACapture) {
  Call call = sumOf(1024, device.get()), fetched = call;
  fetched.results.clear();
  driver.captureId = 1;
  EXPECT_ERROR(kernel.fetch(*stream, fetched),
               "cannot bring results to the host");
  EXPECT_TRUE(driver.launches.empty());
  kernel.launch(*stream, call);
  EXPECT_EQ(driver.launches.size(), 1u);
  driver.captureId = 0;
}

TEST_F(FakeFetch, TwoAtOnceHaveWordsOfTheirOwn) {
  Fetch first(*stream, kernel.signature()), second(*stream, kernel.signature());
  EXPECT_NE(first.words(), second.words());
}

TEST_F(FakeGpu, OnlyACaptureExcusesAnUnknownAddress) {
  driver.captureId = 1;
  Call call = sumOf(1024, nullptr);
  kernel.launch(*stream, call);
  std::get<View>(call.results[0]).dtype = F64;
  EXPECT_ERROR(kernel.launch(*stream, call), "must have type f32, not f64");
  driver.captureId = 0;
  EXPECT_ERROR(kernel.launch(*stream, sumOf(1024, nullptr)), "pageable");
  driver.destroyGraphs();
}

TEST_F(FakeGpu, ShowsTheCodeAndCostOfACall) {
  Call call = {{View{nullptr, nullptr, F32, {2, 8}}},
               {View{nullptr, nullptr, F32, {2}}},
               Axes{{1}}};
  EXPECT_EQ(kernel.emit(*stream, call, Format::Assembly), "sm_90 1");
  EXPECT_EQ(kernel.costOf(*stream, call).passes, 2u);
  EXPECT_EQ(kernel.costOf(*stream, call).launches, 1u);
  std::get<View>(call.arguments[0]).shape = {2, 0};
  EXPECT_EQ(kernel.costOf(*stream, call).launches, 0u);
}

TEST_F(FakeGpu, AsksAboutABareAddressOnce) {
  using enum cuda::MemoryType;
  constexpr uint64_t page = 1 << 21;
  driver.memoryKinds = {{1 * page, {Device, false, 0}},
                        {2 * page, {Pinned, false, 1}},
                        {3 * page, {Device, true, 1}},
                        {4 * page, {Device, false, 1}}};
  for (uint64_t offset : {0, 0, 64})
    for (uint64_t address : {page, 2 * page, 3 * page})
      kernel.launch(*stream, sumOf(address + offset, nullptr));
  EXPECT_EQ(driver.addressQueries, 3);

  EXPECT_ERROR(kernel.launch(*stream, sumOf(4 * page, nullptr)),
               "argument 'x' is in the memory of GPU 1");
  EXPECT_ERROR(kernel.launch(*stream, sumOf(2 * page + 4096, nullptr)),
               "argument 'x' is in pageable host memory");
}

} // namespace
} // namespace tally

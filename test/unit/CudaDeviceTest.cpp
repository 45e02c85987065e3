// The CUDA runtime's own decisions, seen through a fake driver.

#include "runtime/cuda/CudaDevice.h"
#include "runtime/LoadedVariant.h"
#include "test/unit/FakeDriver.h"
#include "test/unit/Support.h"

namespace tally::cuda {
namespace {

/// Launches Count groups, with Count bytes of scratch as their one argument.
/// Its guard wants an even Count.
Variant makeVariant() {
  using enum Term::Kind;
  Plan plan = {.terms = {{Count}, {Scratch}, {Constant, 1}, {And, 0, 2}},
               .guard = 3,
               .scratchBytes = 0,
               .launches = {{.groups = 0, .arguments = {1}}}};
  return {"// A comment.\n.version 9.1\n", {"f"}, plan, {}};
}

class CudaOpen : public testing::Test {
protected:
  std::shared_ptr<Device> open(unsigned ordinal = 0) {
    return openDevice(driver.functions, ordinal);
  }

  void TearDown() override {
    EXPECT_EQ(driver.contextDepth, 0);
    EXPECT_EQ(driver.captureMode, CaptureMode::Global);
  }

  FakeDriver driver;
};

TEST_F(CudaOpen, NamesTheTarget) {
  driver.major = 12;
  driver.minor = 1;
  EXPECT_EQ(open()->target(), "sm_121");
}

TEST_F(CudaOpen, RefusesGpusBeforeSm75) {
  driver.major = 7;
  driver.minor = 5;
  EXPECT_EQ(open()->target(), "sm_75");
  driver.minor = 2;
  EXPECT_ERROR(open(), "Fake is sm_72, and Tally needs sm_75 or later");
}

TEST_F(CudaOpen, SaysWhyThereIsNoGpu) {
  EXPECT_ERROR(open(1), "cannot use GPU 1: the NVIDIA driver finds 1");
  driver.initResult = Result::NoDevice;
  EXPECT_ERROR(open(), "cannot use a GPU: the NVIDIA driver finds none");
  driver.initResult = Result{803};
  EXPECT_ERROR(open(), "the NVIDIA driver did not start: NAME (text)");
}

TEST_F(CudaOpen, AnOldDriverGivesBothVersionsAndItsLog) {
  driver.loadResult = Result::UnsupportedPtxVersion;
  EXPECT_ERROR(open()->load(makeVariant()),
               "for CUDA 12.4, is too old for PTX 9.1: NAME (text)\nthe log");
}

TEST_F(CudaOpen, EverythingIsFreedWithTheDevice) {
  {
    std::shared_ptr<Device> device = open();
    Buffer buffer = device->allocate(0);
    LoadedVariant(device, {}, makeVariant())
        .launch(*device->createStream(), {2, {}, {}, {}});
    EXPECT_EQ(driver.liveMemory.size(), 2u);
  }
  EXPECT_TRUE(driver.liveMemory.empty());
}

class CudaLaunch : public CudaOpen {
protected:
  void launch(Stream &on, uint64_t count) {
    variant.launch(on, {count, {}, {}, {}});
  }
  uint64_t scratchOf(Stream &on, uint64_t bytes = 64) {
    launch(on, bytes);
    return driver.launches.back();
  }

  std::shared_ptr<Device> device = open();
  LoadedVariant variant{device, {"k", {}, {}}, makeVariant()};
  std::unique_ptr<Stream> stream = device->createStream();
  std::unique_ptr<Stream> otherStream = device->createStream();
};

TEST_F(CudaLaunch, WarmNeitherAllocatesNorWaits) {
  uint64_t scratch = scratchOf(*stream);
  EXPECT_EQ(scratchOf(*stream, 1 << 20), scratch);
  EXPECT_EQ(driver.allocations, 1);
  EXPECT_EQ(driver.waits, 0);
}

TEST_F(CudaLaunch, StreamsShareNoScratch) {
  EXPECT_NE(scratchOf(*stream), scratchOf(*otherStream));
}

TEST_F(CudaLaunch, OutgrownScratchIsLentAgainOnlyAfterAWait) {
  uint64_t small = scratchOf(*stream);
  EXPECT_NE(scratchOf(*stream, 1 << 21), small);
  EXPECT_EQ(driver.waits, 1);
  EXPECT_EQ(scratchOf(*otherStream), small);
}

TEST_F(CudaLaunch, AGraphKeepsItsOwnScratchUntilItIsDestroyed) {
  std::set<uint64_t> blocks = {scratchOf(*stream)};
  for (uint64_t id : {1, 2}) {
    driver.captureId = id;
    uint64_t scratch = scratchOf(*stream);
    EXPECT_EQ(scratchOf(*stream), scratch);
    blocks.insert({scratch, scratchOf(*otherStream)});
  }
  EXPECT_EQ(blocks.size(), 5u);
  EXPECT_EQ(driver.waits, 0);

  driver.captureId = 0;
  driver.destroyGraphs();
  EXPECT_TRUE(blocks.contains(scratchOf(*otherStream)));
  EXPECT_EQ(driver.liveMemory.size(), 5u);
}

TEST_F(CudaLaunch, NothingIsQueuedForNoGroupsOrAfterAnError) {
  launch(*stream, 0);
  EXPECT_ERROR(launch(*stream, 3), "k: the call's addresses or sizes do not");
  EXPECT_ERROR(launch(*stream, uint64_t{1} << 32),
               "cannot launch 4294967296 blocks");
  EXPECT_ERROR(launch(*openCpu()->createStream(), 2), "on another device");
  EXPECT_TRUE(driver.launches.empty());
}

} // namespace
} // namespace tally::cuda

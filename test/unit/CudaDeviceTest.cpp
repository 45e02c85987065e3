// The CUDA runtime's own decisions, seen through a fake driver.

#include "runtime/LoadedVariant.h"
#include "runtime/cuda/Gpus.h"
#include "test/unit/FakeDriver.h"
#include "test/unit/FakeVariant.h"
#include "test/unit/Support.h"

namespace tally::cuda {
namespace {

using Words = std::vector<uint64_t>;

BoundCall callOn(uint64_t count, Words table = {}) {
  BoundCall call{};
  call.count = count;
  call.table = std::move(table);
  return call;
}

class CudaOpen : public testing::Test {
protected:
  std::shared_ptr<CudaDevice> open(unsigned ordinal = 0) {
    return CudaDevice::open(driver.functions, ordinal);
  }

  void TearDown() override {
    driver.destroyGraphs();
    EXPECT_TRUE(driver.contexts.empty());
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
  EXPECT_ERROR(open()->load(makeFakeVariant()),
               "for CUDA 12.4, is too old for PTX 9.1: NAME (text)\nthe log");
}

TEST_F(CudaOpen, EverythingIsFreedWithTheDevice) {
  {
    std::shared_ptr<Device> device = open();
    Buffer buffer = device->allocate(0);
    LoadedVariant variant(device, {}, makeFakeVariant(Term::Kind::Status));
    variant.launch(*device->createStream(), callOn(2, {1}));
    variant.launch(device->stream(driver.createStream(8)), callOn(2, {1}));
    EXPECT_EQ(driver.liveMemory.size(), 2u);
  }
  EXPECT_TRUE(driver.liveMemory.empty());
  EXPECT_TRUE(driver.pinnedMemory.empty());
  EXPECT_EQ(driver.liveModules, 0);
}

TEST_F(CudaOpen, GpusAreToldApartByStreamContextAndAddress) {
  driver.gpus = 2;
  Gpus gpus(driver.functions);
  void *handle = driver.createStream(8, FakeDriver::contextOf(1));
  Device *second = &gpus.stream(handle).device();
  EXPECT_EQ(second, gpus.open(1).get());
  EXPECT_EQ(&gpus.stream(handle), &second->stream(handle));

  for (uintptr_t special : {0, 1, 2}) {
    auto *byDefault = reinterpret_cast<void *>(special);
    EXPECT_EQ(&gpus.stream(byDefault).device(), gpus.open(0).get());
    driver.contexts = {FakeDriver::contextOf(1)};
    EXPECT_EQ(&gpus.stream(byDefault).device(), second);
    driver.contexts = {};
  }

  driver.memoryKinds = {{16, {MemoryType::Device, false, 1}},
                        {32, {MemoryType::Pinned, false, 1}}};
  EXPECT_EQ(gpus.ownerOf(reinterpret_cast<void *>(16)).get(), second);
  EXPECT_EQ(gpus.ownerOf(reinterpret_cast<void *>(32)), nullptr);
  EXPECT_EQ(gpus.ownerOf(reinterpret_cast<void *>(48)), nullptr);

  EXPECT_ERROR(gpus.open(0)->stream(handle).synchronize(), "to another GPU");
  EXPECT_ERROR(gpus.stream(driver.createStream(8, FakeDriver::contextOf(7))),
               "of another context than the GPU's primary");
}

class CudaLaunch : public CudaOpen {
protected:
  uint64_t scratchOf(Stream &on, uint64_t bytes = 64) {
    variant.launch(on, callOn(bytes));
    return driver.launches.back().word;
  }
  LoadedVariant load(Term::Kind argument) {
    return {device, {"k", {}, {}}, makeFakeVariant(argument)};
  }
  Words uploaded(size_t i) const {
    return {driver.uploads[i].from.begin(), driver.uploads[i].from.end()};
  }

  std::shared_ptr<Device> device = open();
  LoadedVariant variant = load(Term::Kind::Scratch);
  std::unique_ptr<Stream> stream = device->createStream();
  std::unique_ptr<Stream> otherStream = device->createStream();
};

TEST_F(CudaLaunch, WarmNeitherAllocatesNorWaits) {
  uint64_t scratch = scratchOf(*stream);
  int modeChanges = driver.modeChanges;
  EXPECT_EQ(scratchOf(*stream, 1 << 20), scratch);
  EXPECT_EQ(driver.modeChanges, modeChanges);
  EXPECT_EQ(driver.allocations, 1);
  EXPECT_EQ(driver.waits, 0);
  EXPECT_EQ(driver.events, 0u);
}

TEST_F(CudaLaunch, ACurrentContextIsNotPushed) {
  driver.contexts = {FakeDriver::contextOf(0)};
  driver.pushes = 0;
  scratchOf(*stream);
  EXPECT_EQ(driver.pushes, 0);
  driver.contexts.pop_back();
}

TEST_F(CudaLaunch, StreamsShareNoScratch) {
  EXPECT_NE(scratchOf(*stream), scratchOf(*otherStream));
  EXPECT_EQ(scratchOf(*stream),
            scratchOf(device->stream(stream->nativeHandle())));
}

TEST_F(CudaLaunch, AHandleThatIsUsedAgainGetsOtherScratch) {
  Stream &users = device->stream(driver.createStream(8));
  uint64_t scratch = scratchOf(users);
  EXPECT_EQ(driver.launches.back().stream, users.nativeHandle());
  driver.createStream(8);
  EXPECT_NE(scratchOf(users), scratch);
}

TEST_F(CudaLaunch, ForgottenStreamsGiveTheirScratchBackAfterAWait) {
  std::map<uint64_t, int> freesAtUse;
  uint64_t kept = scratchOf(*stream);
  for (size_t i = 0; i < 4 * Queues::mostQueues; ++i) {
    uint64_t scratch = scratchOf(device->stream(driver.createStream(8)));
    auto [use, isFirst] = freesAtUse.emplace(scratch, driver.frees);
    ASSERT_TRUE(isFirst ||
                std::exchange(use->second, driver.frees) < driver.frees);
    ASSERT_EQ(scratchOf(*stream), kept);
  }
  EXPECT_LE(driver.liveMemory.size(), Queues::mostQueues);
}

TEST_F(CudaLaunch, OutgrownScratchIsLentAgainOnlyAfterItsWork) {
  uint64_t small = scratchOf(*stream);
  EXPECT_NE(scratchOf(*stream, 1 << 21), small);
  EXPECT_NE(scratchOf(*otherStream), small);
  EXPECT_EQ(driver.waits, 0);
  stream->synchronize();
  EXPECT_EQ(scratchOf(*device->createStream()), small);
}

TEST_F(CudaLaunch, IdleBlocksAreFreedWhenMemoryRunsOut) {
  scratchOf(*device->createStream());
  driver.capacity = 1;
  Buffer buffer = device->allocate(1);
  EXPECT_ERROR(scratchOf(*stream), "bytes on the GPU: NAME");
  buffer.reset();
  EXPECT_NE(scratchOf(*stream), 0u);
}

TEST_F(CudaLaunch, BorrowedMemoryStaysWithItsStreamUntilAWait) {
  auto borrow = [](Stream &on) {
    Buffer buffer = StreamImpl::of(on).borrowMemory(1000);
    std::byte *address = buffer.get();
    buffer.reset();
    return address;
  };
  std::byte *first = borrow(*stream);
  EXPECT_EQ(borrow(*stream), first);
  EXPECT_NE(borrow(*otherStream), first);
  stream->synchronize();
  EXPECT_EQ(borrow(*device->createStream()), first);
}

TEST_F(CudaLaunch, AGraphKeepsItsOwnScratchUntilItIsDestroyed) {
  std::set<uint64_t> blocks = {scratchOf(*stream)};
  for (uint64_t id : {1, 2}) {
    driver.captureId = id;
    uint64_t scratch = scratchOf(*stream, 1 << 20);
    EXPECT_EQ(scratchOf(*stream), scratch);
    blocks.insert({scratch, scratchOf(*otherStream, 1 << 20)});
  }
  EXPECT_EQ(blocks.size(), 5u);
  EXPECT_EQ(driver.waits, 0);

  driver.captureId = 0;
  driver.destroyGraphs();
  EXPECT_TRUE(blocks.contains(scratchOf(*otherStream)));
  EXPECT_EQ(driver.liveMemory.size(), 5u);
}

TEST_F(CudaLaunch, BranchesOfAGraphShareNoScratch) {
  driver.captureId = 1;
  driver.lastNode = 1000;
  uint64_t scratch = scratchOf(*stream);
  driver.lastNode = 1000;
  EXPECT_NE(scratchOf(*stream), scratch);
  driver.captureId = 0;
}

TEST_F(CudaLaunch, RelayMemoryIsClearedOnceAndSharedOnlyByWorkInOrder) {
  LoadedVariant relaying = load(Term::Kind::Relay);
  auto relayOf = [&](Stream &on) {
    relaying.launch(on, callOn(2));
    return driver.launches.back().word;
  };
  scratchOf(*stream);
  EXPECT_TRUE(driver.cleared.empty());

  relaying.reserve(*stream, callOn(2));
  EXPECT_EQ(driver.waits, 1);
  std::set<uint64_t> blocks = {relayOf(*stream), relayOf(*stream)};
  EXPECT_EQ(driver.waits, 1);
  blocks.insert(relayOf(*otherStream));
  driver.captureId = 1;
  blocks.insert({relayOf(*stream), relayOf(*stream)});
  driver.lastNode = 1000;
  blocks.insert(relayOf(*stream));
  driver.captureId = 0;
  EXPECT_EQ(blocks.size(), 4u);
  for (uint64_t block : blocks)
    EXPECT_NE(driver.cleared.at(block), stream->nativeHandle());

  driver.destroyGraphs();
  driver.captureId = 2;
  EXPECT_TRUE(blocks.contains(relayOf(*stream)));
  driver.captureId = 0;
  EXPECT_EQ(driver.cleared.size(), 4u);
}

TEST_F(CudaLaunch, RelayMemoryGrowsAndIsClearedWhole) {
  LoadedVariant relaying = load(Term::Kind::Relay);
  for (uint64_t captureId : {0, 1})
    for (uint64_t bytes : {2, 4 << 20}) {
      driver.captureId = captureId;
      relaying.launch(*stream, callOn(bytes));
      EXPECT_GE(driver.clearedBytes.at(driver.launches.back().word), bytes);
    }
  driver.captureId = 0;
}

TEST_F(CudaLaunch, WaitingIsRefusedBeforeItRuinsACapture) {
  driver.captureId = 1;
  uint64_t word = 0;
  EXPECT_ERROR(stream->synchronize(), "while the stream is being captured");
  EXPECT_ERROR(stream->upload(&word, &word, 8), "is being captured");
  EXPECT_TRUE(driver.uploads.empty());
  EXPECT_EQ(driver.waits, 0);
  driver.captureId = 0;
}

TEST_F(CudaLaunch, ATableIsStagedInMemoryThatNoCopyInFlightUses) {
  LoadedVariant lists = load(Term::Kind::Table);
  uint64_t scratch = scratchOf(*stream);
  lists.launch(*stream, callOn(300, {1, 2}));
  lists.launch(*stream, callOn(300, {3, 4}));
  EXPECT_EQ(driver.launches.back().word, scratch + 512);
  EXPECT_EQ(driver.uploads[1].to, scratch + 512);
  EXPECT_EQ(uploaded(0), (Words{1, 2}));
  EXPECT_EQ(uploaded(1), (Words{3, 4}));

  int pinned = driver.pinnedAllocations;
  for (int i = 0; i < 10; ++i) {
    driver.finishWork();
    lists.launch(*stream, callOn(300, {5, 6}));
  }
  EXPECT_EQ(driver.uploads.size(), 12u);
  EXPECT_EQ(driver.pinnedAllocations, pinned);
  EXPECT_EQ(driver.events, 2u);
  EXPECT_EQ(driver.waits, 0);
}

TEST_F(CudaLaunch, AGraphKeepsItsTables) {
  LoadedVariant lists = load(Term::Kind::Table);
  driver.captureId = 1;
  lists.launch(*stream, callOn(2, {1, 2}));
  lists.launch(*stream, callOn(2, {3, 4}));
  driver.captureId = 0;
  stream->synchronize();
  lists.launch(*stream, callOn(2, {5, 6}));
  EXPECT_EQ(uploaded(0), (Words{1, 2}));
  EXPECT_EQ(uploaded(1), (Words{3, 4}));
}

TEST_F(CudaLaunch, TheNextWaitReportsWrongOffsetsOnce) {
  LoadedVariant segments = load(Term::Kind::Status);
  auto fail = [&] {
    *reinterpret_cast<uint32_t *>(driver.launches.back().word) = 1;
  };
  segments.launch(*stream, callOn(2));
  stream->synchronize();
  fail();
  otherStream->synchronize();
  EXPECT_ERROR(stream->synchronize(), "on this stream had offsets that fall");
  stream->synchronize();

  driver.captureId = 1;
  segments.launch(*stream, callOn(2));
  driver.captureId = 0;
  for (Stream *replaying : {stream.get(), otherStream.get()}) {
    fail();
    EXPECT_ERROR(replaying->synchronize(), "had offsets that fall");
    replaying->synchronize();
  }
}

TEST_F(CudaLaunch, DroppedCodeStaysLoadedUnderQueuedWork) {
  Stream &users = device->stream(driver.createStream(8));
  for (int i = 0; i < 10; ++i)
    load(Term::Kind::Scratch).launch(users, callOn(2));
  EXPECT_EQ(driver.liveModules, 11);

  for (int i = 0; i < 2000; ++i) {
    driver.finishWork();
    load(Term::Kind::Scratch).launch(users, callOn(2));
  }
  EXPECT_LE(driver.liveModules, 3);
  EXPECT_LE(driver.events, 10u);
}

TEST_F(CudaLaunch, AGraphKeepsItsCode) {
  driver.captureId = 1;
  load(Term::Kind::Scratch).launch(*stream, callOn(2));
  driver.captureId = 0;
  stream.reset();
  EXPECT_EQ(driver.liveModules, 2);
  driver.destroyGraphs();
  otherStream.reset();
  EXPECT_EQ(driver.liveModules, 1);
}

TEST_F(CudaLaunch, ALaunchOverlapsOnlyWhatItWasMadeToFromSm90On) {
  Variant chain = makeFakeVariant();
  Launch plain = chain.whole.launches[0], eager = plain, empty = plain;
  eager.overlapsPrevious = true;
  empty.groups = chain.whole.guard;
  chain.whole.launches = {empty, eager, eager, plain};
  for (int major : {8, 9}) {
    driver.major = major;
    driver.launches.clear();
    std::shared_ptr<Device> gpu = open();
    LoadedVariant(gpu, {}, chain).launch(*gpu->createStream(), callOn(2));
    ASSERT_EQ(driver.launches.size(), 3u);
    EXPECT_FALSE(driver.launches[0].overlaps || driver.launches[2].overlaps);
    EXPECT_EQ(driver.launches[1].overlaps, major == 9);
  }
}

TEST_F(CudaLaunch, AFirstLaunchMayOverlapAnythingButTheCopyOfItsTable) {
  Variant eager = makeFakeVariant();
  eager.whole.launches[0].overlapsPrevious = true;
  LoadedVariant loaded(device, {}, eager);
  loaded.launch(*stream, callOn(2));
  EXPECT_TRUE(driver.launches.back().overlaps);
  loaded.launch(*stream, callOn(2, {1}));
  EXPECT_FALSE(driver.launches.back().overlaps);
}

TEST_F(CudaLaunch, NothingIsQueuedForNoGroupsOrAfterAnError) {
  variant.launch(*stream, callOn(0));
  EXPECT_ERROR(variant.launch(*stream, callOn(3, {1})),
               "k: the call's sizes do not suit");
  BoundCall misaligned = callOn(2);
  misaligned.form.alignment = Alignment::Element;
  EXPECT_ERROR(variant.launch(*stream, misaligned), "addresses, strides or");
  EXPECT_ERROR(variant.launch(*stream, callOn(uint64_t{1} << 32, {1})),
               "cannot launch 4294967296 blocks");
  EXPECT_ERROR(variant.launch(*openCpu()->createStream(), callOn(2)),
               "on another device");
  EXPECT_TRUE(driver.launches.empty() && driver.uploads.empty());

  Variant wide = makeFakeVariant();
  wide.whole.launches[0].arguments.resize(513);
  EXPECT_ERROR(LoadedVariant(device, {}, wide), "the limit is 512");
}

} // namespace
} // namespace tally::cuda

// Streams, memory and graphs that the caller makes with CUDA.

#include "test/api/Support.h"

#include <dlfcn.h>
#include <dlpack/dlpack.h>

namespace tally::test {
namespace {

/// Calls the driver by name, so that these tests build without a toolkit. The
/// arguments must have the sizes that cuda.h declares.
template <typename... Arguments>
void cu(const char *name, Arguments... arguments) {
  static void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  if (int status = function ? function(arguments...) : -1)
    throw std::runtime_error(name + (" gave " + std::to_string(status)));
}

class Gpu : public OnDevice {
protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!device)
      return;
    void *context = nullptr;
    cu("cuDeviceGet", &first, 0);
    cu("cuDevicePrimaryCtxRetain", &context, first);
    cu("cuCtxSetCurrent", context);
    for (void *&handle : own)
      cu("cuStreamCreate", &handle, /*CU_STREAM_NON_BLOCKING=*/1U);
    ones = upload(std::vector<float>(1 << 20, 1));
  }

  void TearDown() override {
    if (!device)
      return;
    cu("cuCtxSynchronize");
    for (void *handle : own)
      cu("cuStreamDestroy_v2", handle);
    cu("cuCtxSetCurrent", static_cast<void *>(nullptr));
    cu("cuDevicePrimaryCtxRelease_v2", first);
  }

  /// A graph of what `work` queues on the first stream.
  void *capture(const std::function<void()> &work) {
    void *graph = nullptr;
    cu("cuStreamBeginCapture_v2", own[0], /*CU_STREAM_CAPTURE_MODE_GLOBAL=*/0);
    work();
    cu("cuStreamEndCapture", own[0], &graph);
    return graph;
  }

  int first = 0;
  std::array<void *, 2> own = {};
  std::span<float> ones;
};
TALLY_TEST_ON(Gpu, "cuda");

TEST_P(Gpu, WorkFollowsTheCallersOnItsStream) {
  Stream &stream = cudaStream(own[0]);
  EXPECT_EQ(&stream.device(), device.get());
  for (float value : {2.0F, 3.0F, 4.0F}) {
    cu("cuMemsetD32Async", ones.data(), unsigned(toScalar(value).bits),
       ones.size(), own[0]);
    EXPECT_EQ(lib::sum.fetch<float>(stream, ones), value * ones.size());
  }
}

TEST_P(Gpu, ResultsGoToPinnedAndManagedMemory) {
  float *pinned = nullptr, *managed = nullptr;
  cu("cuMemAllocHost_v2", &pinned, sizeof(float));
  cu("cuMemAllocManaged", &managed, sizeof(float), /*CU_MEM_ATTACH_GLOBAL=*/1U);
  *pinned = *managed = 0;
  lib::sum(cudaStream(own[0]), ones, out(pinned));
  lib::sum(cudaStream(own[0]), ones, pinned, out(managed));
  cu("cuStreamSynchronize", own[0]);
  EXPECT_EQ(*pinned, ones.size());
  EXPECT_EQ(*managed, 2 * ones.size());
  cu("cuMemFreeHost", pinned);
  cu("cuMemFree_v2", managed);
}

TEST_P(Gpu, MemoryOfTheWrongSideIsRefused) {
  std::vector<float> host(3);
  EXPECT_ERROR(lib::sum(stream(), host), "cannot use");
  EXPECT_ERROR(lib::sum(stream(), ones, out(host.data())), "cannot use");
}

TEST_P(Gpu, DLPackNamesTheDevice) {
  int64_t length = 1000, stride = 2;
  DLTensor tensor = {ones.data(), {kDLCUDA, 0}, 1, {kDLFloat, 32, 1},
                     &length,     &stride,      4};
  EXPECT_EQ(lib::sum.fetch<float>(stream(), tensor), 1000);
  EXPECT_ERROR(lib::sum(cpu(), tensor), "is on another device");
}

TEST_P(Gpu, ACapturedCallReplays) {
  float *total = upload<float>({0}).data();
  Stream &stream = cudaStream(own[0]);
  void *graph = capture([&] { lib::sum(stream, ones, total, out(total)); });
  EXPECT_EQ(download(total), 0);
  void *executable = nullptr;
  cu("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
  for (int i = 0; i < 10; ++i)
    cu("cuGraphLaunch", executable, own[0]);
  stream.synchronize();
  EXPECT_EQ(download(total), 10 * ones.size());
  cu("cuGraphExecDestroy", executable);
  cu("cuGraphDestroy", graph);
}

TEST_P(Gpu, ACaptureSurvivesCallsThatItCannotHold) {
  Stream &stream = cudaStream(own[0]);
  cu("cuGraphDestroy", capture([&] {
       EXPECT_ERROR(lib::sum(stream, ones), "captur");
       EXPECT_ERROR(lib::sum.fetch<float>(stream, ones), "captur");
     }));
}

TEST_P(Gpu, ACaptureSurvivesWarmCallsOnAnotherStream) {
  float *total = upload<float>({0}).data();
  Stream &other = cudaStream(own[1]);
  lib::sum(other, ones, out(total));
  cu("cuGraphDestroy", capture([&] {
       lib::sum(other, ones, out(total));
       EXPECT_EQ(lib::sum.fetch<float>(other, ones, total), 2 * ones.size());
       EXPECT_EQ(lib::sum(other, ones).get<float>(), ones.size());
     }));
}

TEST_P(Gpu, AFetchGivesEachNewResultWhateverItsBits) {
  std::span words(reinterpret_cast<uint32_t *>(ones.data()), ones.size());
  for (uint32_t bits = 0xA5A5A5A5 - 500; bits != 0xA5A5A5A5 + 500; ++bits) {
    cu("cuMemsetD32Async", words.data(), bits, words.size(), own[0]);
    ASSERT_EQ(lib::max.fetch<uint32_t>(cudaStream(own[0]), words), bits);
  }
}

TEST_P(Gpu, TwoStreamsKeepTheirResultsApart) {
  std::array<Results, 2> totals;
  for (int round = 0; round < 100; ++round)
    for (size_t i = 0; i < 2; ++i) {
      auto part = ones.first(50'000 * (i + 1));
      totals[i] = round ? lib::sum(cudaStream(own[i]), part, totals[i])
                        : lib::sum(cudaStream(own[i]), part);
    }
  EXPECT_EQ(totals[0].get<float>(), 5'000'000);
  EXPECT_EQ(totals[1].get<float>(), 10'000'000);
}

} // namespace
} // namespace tally::test

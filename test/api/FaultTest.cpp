// Faults of a real device, and what the next call finds.

#include "runtime/cuda/CudaDevice.h"
#include "test/api/Support.h"

namespace tally::test {
namespace {

class Fault : public OnDevice {};
TALLY_TEST_ON(Fault, "cpu", "cuda");

TEST_P(Fault, AResultIsTooLargeForMemory) {
  auto x = upload<float>({1, 2});
  View endless = view(x.data(), {uint64_t{1} << 58}, {0});
  EXPECT_ERROR(lib::combineSum(stream(), endless, endless),
               "cannot allocate 1152921504606846976 bytes on the");
  EXPECT_EQ(lib::combineSum.fetch<std::vector<float>>(stream(), x, x),
            (std::vector<float>{2, 4}));
}

class GpuFault : public OnDevice {};
TALLY_TEST_ON(GpuFault, "cuda");

/// The driver refuses the launch that takes this to zero.
int launchesUntilRefusal = 0;

std::shared_ptr<Device> openRefusingGpu() {
  static const cuda::Driver real = cuda::Driver::load("libcuda.so.1");
  cuda::Driver driver = real;
  driver.launchKernelEx = [](const cuda::LaunchConfig *config, auto... rest) {
    cuda::LaunchConfig changed = *config;
    if (--launchesUntilRefusal == 0)
      changed.blockDimX = 4096;
    return real.launchKernelEx(&changed, rest...);
  };
  return cuda::CudaDevice::open(driver, 0);
}

TEST_P(GpuFault, TheCallAfterARefusedLaunchIsRight) {
  KernelBuilder k("stages");
  Expr x = k.row<int64_t>("x");
  Expr total = sum(x);
  k.result("total", total);
  k.result("least", min(total - x));
  Kernel stages = k.finish();
  struct Answer {
    int64_t total, least;
  };

  // Long enough for many groups, which relay their states.
  constexpr int64_t length = 1 << 24;
  auto numbers = upload(countFrom<int64_t>(1, length));
  std::shared_ptr<Device> gpu = openRefusingGpu();
  Stream &stream = gpu->stream();
  int launches = stages.costOf(stream, stages.makeCall(numbers)).launches;
  ASSERT_GE(launches, 2);
  ASSERT_EQ(lib::max.fetch<int64_t>(stream, numbers), length);

  for (int round = 0; round < 20 * launches; ++round) {
    launchesUntilRefusal = 1 + round % launches;
    EXPECT_ERROR(stages.fetch<Answer>(stream, numbers),
                 "cannot launch a kernel: CUDA_ERROR_");
    ASSERT_EQ(lib::max.fetch<int64_t>(stream, numbers), length);
    auto answer = stages.fetch<Answer>(stream, numbers);
    ASSERT_EQ(answer.total, length * (length + 1) / 2);
    ASSERT_EQ(answer.least, length * (length - 1) / 2);
  }
}

/// Prints what each of three calls throws, of which only the first is wrong.
void readPastAllMemory() {
  std::shared_ptr<Device> gpu = openCuda();
  std::unique_ptr<Stream> stream = gpu->createStream();
  Buffer valid = gpu->allocate(4);
  for (void *address : std::array<void *, 3>{reinterpret_cast<void *>(4096),
                                             valid.get(), valid.get()}) {
    try {
      lib::sum.fetch<float>(*stream, View{gpu.get(), address, DType::F32, {1}});
    } catch (const Error &error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  }
}

TEST_P(GpuFault, AnIllegalAddressEndsCudaButNotTheProcess) {
  // The other style forks, and CUDA does not work in a child.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((readPastAllMemory(), std::exit(0)), testing::ExitedWithCode(0),
              "([^\n]*FaultTest.cpp:[0-9]+: cannot [^\n]*ILLEGAL_ADDRESS"
              "[^\n]*process is restarted\n){3}");
}

} // namespace
} // namespace tally::test

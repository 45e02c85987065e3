// This program links libtally-runtime alone.

#include "runtime/cuda/CudaDevice.h"
#include "tally/tally_c.h"
#include "test/deployment/Golden.h"
#include "test/unit/FakeDriver.h"
#include "test/unit/Support.h"

namespace tally {
namespace {

TEST(RuntimeOnly, LaunchesThroughTheDriver) {
  cuda::FakeDriver driver;
  std::shared_ptr<Device> gpu = cuda::CudaDevice::open(driver.functions, 0);
  Buffer x = gpu->allocate(4000), sum = gpu->allocate(4);
  for (cuda::Address address : driver.liveMemory)
    driver.memoryKinds[address] = {cuda::MemoryType::Device};

  tally_file *file = nullptr;
  tally_kernel *kernel = nullptr;
  std::span bytes = getGoldenBytes();
  ASSERT_EQ(tally_file_from_bytes(bytes.data(), bytes.size(), &file), TALLY_OK);
  ASSERT_EQ(tally_kernel_from_file(file, "scale_sum", TALLY_I32, &kernel),
            TALLY_OK);
  tally_file_free(file);

  uint64_t length = 1000;
  tally_operand argument = {}, results[2] = {};
  argument.kind = results[1].kind = TALLY_ARRAY;
  argument.array = {x.get(), TALLY_I32, 1, &length, nullptr};
  results[1].array = {sum.get(), TALLY_I32, 0, nullptr, nullptr};
  tally_call call = {&argument, 1, results, 2, TALLY_WHOLE, nullptr, 0, {}};
  // tally_cuda_stream would open the real driver.
  auto *stream =
      reinterpret_cast<tally_stream *>(&gpu->stream(driver.createStream(16)));
  EXPECT_EQ(tally_launch(kernel, stream, &call), TALLY_OK)
      << tally_error_message();
  tally_kernel_free(kernel);

  EXPECT_NE(driver.loadedCode.find(".target sm_75"), std::string::npos);
  EXPECT_FALSE(driver.launches.empty());
}

TEST(RuntimeOnly, SaysWhatToCompile) {
  cuda::FakeDriver driver;
  std::shared_ptr<Device> gpu = cuda::CudaDevice::open(driver.functions, 0);
  Kernel kernel = KernelFile::fromBytes(getGoldenBytes()).kernel();
  View x = {gpu.get(), nullptr, DType::I32, {8}, {8}};
  EXPECT_ERROR(kernel.preload(gpu->stream(), {{x}, {}}),
               "scale_sum (i32) has no code for this kind of call on sm_90; "
               "compile it with --form 'grid steppings=strided,");
}

TEST(RuntimeOnly, ShowsThePtx) {
  Kernel kernel = KernelFile::fromBytes(getGoldenBytes()).kernel();
  EXPECT_NE(kernel.emit("sm_120", Format::Assembly).find(".entry scale_sum"),
            std::string::npos);
  EXPECT_ERROR(kernel.emit("sm_70", Format::Assembly), "has no code for sm_70");
  EXPECT_ERROR(kernel.emit("sm_90", Format::Mlir), "is already compiled");
}

TEST(RuntimeOnly, RunsTheGoldenFileOnAGpu) {
  tally_stream *stream = nullptr;
  if (tally_cuda_stream(nullptr, &stream) != TALLY_OK)
    return reportMissingGpu(tally_error_message());
  checkGoldenFile(*openCuda());
  EXPECT_EQ(tally_synchronize(stream), TALLY_OK);
}

} // namespace
} // namespace tally

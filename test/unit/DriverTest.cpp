// Compares Tally's declarations of the CUDA driver with NVIDIA's.

#include "runtime/cuda/Driver.h"
#include "test/unit/Support.h"

#include <algorithm>

#if __has_include(<cudaTypedefs.h>)
#include <cudaTypedefs.h>

// CUDA 13 declares this older version of the function only as a type.
extern "C" std::remove_pointer_t<PFN_cuStreamGetCaptureInfo_v11030>
    cuStreamGetCaptureInfo_v2; // NOLINT(readability-identifier-naming)
#endif

namespace tally::cuda {
namespace {

TEST(Driver, SaysWhenThereIsNone) {
  EXPECT_ERROR(Driver::load("libtally-no-such-driver.so"),
               "cannot use a GPU: no NVIDIA driver was found "
               "(libtally-no-such-driver.so: ");
}

TEST(Driver, NamesAFunctionThatItLacks) {
  EXPECT_ERROR(Driver::load("libc.so.6"), "has no cuDriverGetVersion");
}

#ifdef CUDA_VERSION

/// NVIDIA's type for one of ours.
template <typename T>
struct Theirs : std::type_identity<T> {};
template <typename T>
using TheirType = typename Theirs<T>::type;
template <typename T>
struct Theirs<T *> : std::type_identity<TheirType<T> *> {};
template <typename R, typename... Parameters>
struct Theirs<R(Parameters...)>
    : std::type_identity<TheirType<R>(TheirType<Parameters>...)> {};
template <>
struct Theirs<Result> : std::type_identity<CUresult> {};
template <>
struct Theirs<DeviceAttribute> : std::type_identity<CUdevice_attribute> {};
template <>
struct Theirs<JitOption> : std::type_identity<CUjit_option> {};
template <>
struct Theirs<CaptureMode> : std::type_identity<CUstreamCaptureMode> {};
template <>
struct Theirs<CaptureStatus> : std::type_identity<CUstreamCaptureStatus> {};
template <>
struct Theirs<PointerAttribute> : std::type_identity<CUpointer_attribute> {};
template <>
struct Theirs<const LaunchConfig> : std::type_identity<const CUlaunchConfig> {};

template <typename Ours, typename Nvidias>
bool same(Ours ours, Nvidias nvidias) {
  return sizeof(Ours) == sizeof(Nvidias) &&
         static_cast<unsigned>(ours) == static_cast<unsigned>(nvidias);
}

TEST(Driver, FunctionsMatchCudaH) {
  // cuda.h renames a function that has a newer version, such as cuMemAlloc.
#define EXPANDED_NAME(symbol) #symbol
#define COMPARE(member, symbol, ...)                                           \
  EXPECT_STREQ(#symbol, EXPANDED_NAME(symbol));                                \
  EXPECT_TRUE((std::is_same_v<TheirType<decltype(Driver::member)>,             \
                              decltype(&::symbol)>))                           \
      << #symbol;
  TALLY_CUDA_FUNCTIONS(COMPARE)
}

TEST(Driver, ConstantsMatchCudaH) {
  EXPECT_TRUE(same(Result::Success, CUDA_SUCCESS));
  EXPECT_TRUE(same(Result::StubLibrary, CUDA_ERROR_STUB_LIBRARY));
  EXPECT_TRUE(same(Result::NoDevice, CUDA_ERROR_NO_DEVICE));
  EXPECT_TRUE(
      same(Result::UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION));
  EXPECT_TRUE(same(DeviceAttribute::Major,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  EXPECT_TRUE(same(DeviceAttribute::Minor,
                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  EXPECT_TRUE(same(JitOption::ErrorLog, CU_JIT_ERROR_LOG_BUFFER));
  EXPECT_TRUE(
      same(JitOption::ErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES));
  EXPECT_TRUE(same(CaptureMode::Global, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_TRUE(same(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_TRUE(same(CaptureStatus::None, CU_STREAM_CAPTURE_STATUS_NONE));
  EXPECT_TRUE(same(CaptureStatus::Active, CU_STREAM_CAPTURE_STATUS_ACTIVE));
  EXPECT_TRUE(same(Result::NotInitialized, CUDA_ERROR_NOT_INITIALIZED));
  EXPECT_TRUE(same(MemoryType::Pinned, CU_MEMORYTYPE_HOST));
  EXPECT_TRUE(same(MemoryType::Device, CU_MEMORYTYPE_DEVICE));
  EXPECT_TRUE(
      same(PointerAttribute::MemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE));
  EXPECT_TRUE(
      same(PointerAttribute::IsManaged, CU_POINTER_ATTRIBUTE_IS_MANAGED));
  EXPECT_TRUE(same(PointerAttribute::DeviceOrdinal,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL));
  EXPECT_TRUE(same(LaunchAttributeId::ProgrammaticStreamSerialization,
                   CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION));
  EXPECT_TRUE(same(hostAllocDeviceMap, CU_MEMHOSTALLOC_DEVICEMAP));
  EXPECT_TRUE(same(eventDisableTiming, CU_EVENT_DISABLE_TIMING));
  EXPECT_EQ(streamPerThread, reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD));
  EXPECT_LT(reinterpret_cast<uintptr_t>(CU_STREAM_LEGACY), streamPerThread);
  EXPECT_TRUE(same(streamNonBlocking, CU_STREAM_NON_BLOCKING));
  EXPECT_TRUE(
      same(userObjectNoDestructorSync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
}

TEST(Driver, FatalResultsMatchCudaH) {
  for (CUresult result :
       {CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT,
        CUDA_ERROR_ASSERT, CUDA_ERROR_HARDWARE_STACK_ERROR,
        CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_MISALIGNED_ADDRESS,
        CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,
        CUDA_ERROR_LAUNCH_FAILED, CUDA_ERROR_MPS_CLIENT_TERMINATED,
#if CUDA_VERSION >= 13000
        CUDA_ERROR_CONTAINED, CUDA_ERROR_TENSOR_MEMORY_LEAK,
#endif
        CUDA_ERROR_EXTERNAL_DEVICE})
    EXPECT_EQ(std::ranges::count(fatalResults, result), 1) << result;
}

TEST(Driver, LaunchConfigMatchesCudaH) {
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
#define COMPARE_FIELD(field)                                                   \
  EXPECT_EQ(offsetof(LaunchConfig, field), offsetof(CUlaunchConfig, field))
  COMPARE_FIELD(gridDimX);
  COMPARE_FIELD(gridDimY);
  COMPARE_FIELD(gridDimZ);
  COMPARE_FIELD(blockDimX);
  COMPARE_FIELD(blockDimY);
  COMPARE_FIELD(blockDimZ);
  COMPARE_FIELD(sharedMemBytes);
  COMPARE_FIELD(hStream);
  COMPARE_FIELD(attrs);
  COMPARE_FIELD(numAttrs);

  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value),
            offsetof(CUlaunchAttribute, value));
}

#else

TEST(Driver, MatchesCudaH) { GTEST_SKIP() << "the build found no cuda.h"; }

#endif

} // namespace
} // namespace tally::cuda

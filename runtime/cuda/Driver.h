// The part of the CUDA driver's interface that Tally uses. It is declared here
// and found at run time, so that neither building nor running needs CUDA. A
// unit test compares it with cuda.h.

#ifndef TALLY_RUNTIME_CUDA_DRIVER_H
#define TALLY_RUNTIME_CUDA_DRIVER_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphNode_st;
struct CUmod_st;
struct CUstream_st;
struct CUuserObject_st;
// NOLINTEND(readability-identifier-naming)

namespace tally::cuda {

using Address = unsigned long long;

enum class Result : unsigned {
  Success = 0,
  NotInitialized = 3,
  StubLibrary = 34,
  NoDevice = 100,
  UnsupportedPtxVersion = 222,
};
/// After one of these, such as an illegal address, CUDA fails for the rest of
/// the process.
inline constexpr std::array fatalResults = {226U, 700U, 702U, 710U, 714U,
                                            715U, 716U, 717U, 718U, 719U,
                                            721U, 810U, 911U};

enum class DeviceAttribute : unsigned { Major = 75, Minor = 76 };
enum class JitOption : unsigned { ErrorLog = 5, ErrorLogBytes = 6 };
enum class CaptureMode : unsigned { Global = 0, Relaxed = 2 };
enum class CaptureStatus : unsigned { None = 0, Active = 1 };
enum class MemoryType : unsigned { Pageable = 0, Pinned = 1, Device = 2 };
enum class PointerAttribute : unsigned {
  MemoryType = 2,
  IsManaged = 8,
  DeviceOrdinal = 9,
};
enum class LaunchAttributeId : unsigned { ProgrammaticStreamSerialization = 6 };

inline constexpr unsigned streamNonBlocking = 1;
inline constexpr unsigned userObjectNoDestructorSync = 1;
inline constexpr unsigned hostAllocDeviceMap = 2;
inline constexpr unsigned eventDisableTiming = 2;
/// The handles up to this one stand for default streams.
inline constexpr uintptr_t streamPerThread = 2;

struct LaunchAttribute {
  LaunchAttributeId id;
  alignas(8) std::array<int, 16> value;
};

struct LaunchConfig {
  unsigned gridDimX = 1, gridDimY = 1, gridDimZ = 1;
  unsigned blockDimX = 1, blockDimY = 1, blockDimZ = 1;
  unsigned sharedMemBytes = 0;
  CUstream_st *hStream = nullptr;
  LaunchAttribute *attrs = nullptr;
  unsigned numAttrs = 0;
};

/// X(member, symbol, parameters...)
// clang-format off
#define TALLY_CUDA_FUNCTIONS(X)                                                \
  X(driverGetVersion, cuDriverGetVersion, int *)                               \
  X(init, cuInit, unsigned)                                                    \
  X(getErrorName, cuGetErrorName, Result, const char **)                       \
  X(getErrorString, cuGetErrorString, Result, const char **)                   \
  X(deviceGetCount, cuDeviceGetCount, int *)                                   \
  X(deviceGet, cuDeviceGet, int *, int)                                        \
  X(deviceGetName, cuDeviceGetName, char *, int, int)                          \
  X(deviceGetAttribute, cuDeviceGetAttribute, int *, DeviceAttribute, int)     \
  X(primaryCtxRetain, cuDevicePrimaryCtxRetain, CUctx_st **, int)              \
  X(primaryCtxRelease, cuDevicePrimaryCtxRelease_v2, int)                      \
  X(ctxPushCurrent, cuCtxPushCurrent_v2, CUctx_st *)                           \
  X(ctxPopCurrent, cuCtxPopCurrent_v2, CUctx_st **)                            \
  X(ctxGetCurrent, cuCtxGetCurrent, CUctx_st **)                               \
  X(ctxGetDevice, cuCtxGetDevice, int *)                                       \
  X(memAlloc, cuMemAlloc_v2, Address *, size_t)                                \
  X(memFree, cuMemFree_v2, Address)                                            \
  X(memHostAlloc, cuMemHostAlloc, void **, size_t, unsigned)                   \
  X(memFreeHost, cuMemFreeHost, void *)                                        \
  X(pointerGetAttributes, cuPointerGetAttributes, unsigned,                    \
    PointerAttribute *, void **, Address)                                      \
  X(memcpyHtoDAsync, cuMemcpyHtoDAsync_v2, Address, const void *, size_t,      \
    CUstream_st *)                                                             \
  X(memcpyDtoHAsync, cuMemcpyDtoHAsync_v2, void *, Address, size_t,            \
    CUstream_st *)                                                             \
  X(memsetD8Async, cuMemsetD8Async, Address, unsigned char, size_t,            \
    CUstream_st *)                                                             \
  X(moduleLoadDataEx, cuModuleLoadDataEx, CUmod_st **, const void *, unsigned, \
    JitOption *, void **)                                                      \
  X(moduleGetFunction, cuModuleGetFunction, CUfunc_st **, CUmod_st *,          \
    const char *)                                                              \
  X(moduleUnload, cuModuleUnload, CUmod_st *)                                  \
  X(streamCreate, cuStreamCreate, CUstream_st **, unsigned)                    \
  X(streamDestroy, cuStreamDestroy_v2, CUstream_st *)                          \
  X(streamSynchronize, cuStreamSynchronize, CUstream_st *)                     \
  X(streamGetId, cuStreamGetId, CUstream_st *, unsigned long long *)           \
  X(streamGetCtx, cuStreamGetCtx, CUstream_st *, CUctx_st **)                  \
  X(streamIsCapturing, cuStreamIsCapturing, CUstream_st *, CaptureStatus *)    \
  X(streamGetCaptureInfo, cuStreamGetCaptureInfo_v2, CUstream_st *,            \
    CaptureStatus *, uint64_t *, CUgraph_st **, CUgraphNode_st *const **,      \
    size_t *)                                                                  \
  X(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode, CaptureMode *)     \
  X(eventCreate, cuEventCreate, CUevent_st **, unsigned)                       \
  X(eventDestroy, cuEventDestroy_v2, CUevent_st *)                             \
  X(eventRecord, cuEventRecord, CUevent_st *, CUstream_st *)                   \
  X(eventQuery, cuEventQuery, CUevent_st *)                                    \
  X(eventSynchronize, cuEventSynchronize, CUevent_st *)                        \
  X(userObjectCreate, cuUserObjectCreate, CUuserObject_st **, void *,          \
    void (*)(void *), unsigned, unsigned)                                      \
  X(userObjectRelease, cuUserObjectRelease, CUuserObject_st *, unsigned)       \
  X(graphRetainUserObject, cuGraphRetainUserObject, CUgraph_st *,              \
    CUuserObject_st *, unsigned, unsigned)                                     \
  X(launchKernelEx, cuLaunchKernelEx, const LaunchConfig *, CUfunc_st *,       \
    void **, void **)
// clang-format on

struct Driver {
  /// Opens a driver library and finds every function. Throws an Error that
  /// says why not.
  static Driver load(const char *library);

  /// The CUDA version that it supports: "12.4".
  std::string version() const;

  /// "CUDA_ERROR_OUT_OF_MEMORY (out of memory)", and whether that is fatal.
  std::string describe(Result result) const;

  /// Throws an Error "cannot <action>: ..." unless `result` is a success.
  void check(Result result, std::string_view action) const {
    if (result != Result::Success)
      fail(result, action);
  }
  [[noreturn]] void fail(Result result, std::string_view action) const;

#define TALLY_DECLARE(member, symbol, ...)                                     \
  Result (*member)(__VA_ARGS__) = nullptr; // NOLINT(bugprone-macro-parentheses)
  TALLY_CUDA_FUNCTIONS(TALLY_DECLARE)
#undef TALLY_DECLARE
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_DRIVER_H

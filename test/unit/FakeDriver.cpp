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
  succeed(driver.deviceGetCount, [](int *count) { *count = fake->gpus; });
  succeed(driver.deviceGet, [](int *device, int i) { *device = i; });
  succeed(driver.deviceGetName, [](char *name, int bytes, int) {
    std::string_view("Fake").copy(name, bytes);
  });
  succeed(driver.deviceGetAttribute, [](int *value, DeviceAttribute key, int) {
    *value = key == DeviceAttribute::Major ? fake->major : fake->minor;
  });
}

static void fakeContexts(Driver &driver) {
  succeed(driver.primaryCtxRetain, [](CUctx_st **context, int device) {
    *context = FakeDriver::contextOf(device);
  });
  succeed(driver.ctxPushCurrent, [](CUctx_st *context) {
    fake->contexts.push_back(context);
    ++fake->pushes;
  });
  succeed(driver.ctxPopCurrent, [](auto) { fake->contexts.pop_back(); });
  succeed(driver.ctxGetCurrent, [](CUctx_st **context) {
    *context = fake->contexts.empty() ? nullptr : fake->contexts.back();
  });
  succeed(driver.ctxGetDevice, [](int *device) {
    *device = fake->contexts.back() == FakeDriver::contextOf(1);
  });
  succeed(driver.exchangeCaptureMode, [](CaptureMode *mode) {
    std::swap(*mode, fake->captureMode);
    ++fake->modeChanges;
  });
}

/// For the calls that would ruin a capture on another thread.
static void expectRelaxed() {
  EXPECT_FALSE(fake->contexts.empty());
  EXPECT_EQ(fake->captureMode, CaptureMode::Relaxed);
}

static void fakeMemory(Driver &driver) {
  driver.memAlloc = [](Address *address, size_t) {
    expectRelaxed();
    if (fake->liveMemory.size() == fake->capacity)
      return Result{2};
    *address = Address(++fake->allocations) << 32;
    fake->liveMemory.insert(*address);
    return Result::Success;
  };
  succeed(driver.memFree, [](Address address) {
    expectRelaxed();
    EXPECT_EQ(fake->liveMemory.erase(address), 1u);
    ++fake->frees;
  });
  succeed(driver.memHostAlloc, [](void **address, size_t bytes, unsigned) {
    expectRelaxed();
    std::vector<uint64_t> words(bytes / sizeof(uint64_t) + 1, UINT64_MAX);
    *address = words.data();
    fake->pinnedMemory[*address] = std::move(words);
    ++fake->pinnedAllocations;
  });
  succeed(driver.memFreeHost, [](void *address) {
    EXPECT_EQ(fake->pinnedMemory.erase(address), 1u);
  });
  succeed(driver.memcpyHtoDAsync, [](Address to, const void *from, size_t bytes,
                                     auto) {
    fake->uploads.push_back(
        {to, {static_cast<const uint64_t *>(from), bytes / sizeof(uint64_t)}});
  });
  succeed(driver.memsetD8Async,
          [](Address to, unsigned char value, size_t bytes, auto *stream) {
            expectRelaxed();
            EXPECT_EQ(value, 0);
            fake->clearedBytes[to] = bytes;
            EXPECT_TRUE(fake->cleared.emplace(to, stream).second);
          });
  succeed(driver.pointerGetAttributes,
          [](auto, auto, void **values, Address address) {
            MemoryKind kind = fake->memoryKinds[address];
            *static_cast<MemoryType *>(values[0]) = kind.type;
            *static_cast<unsigned *>(values[1]) = kind.isManaged;
            *static_cast<int *>(values[2]) = kind.ordinal;
            ++fake->addressQueries;
          });
}

static void fakeStreams(Driver &driver) {
  succeed(driver.streamCreate, [](CUstream_st **stream, unsigned) {
    *stream = static_cast<CUstream_st *>(fake->createStream(
        0x100000 + fake->streamsMade, fake->contexts.back()));
  });
  succeed(driver.streamGetId, [](CUstream_st *stream, auto *id) {
    EXPECT_EQ(fake->captureId, 0u) << "this ruins the capture";
    *id = fake->streams.at(stream).id;
  });
  succeed(driver.streamGetCtx, [](CUstream_st *stream, CUctx_st **context) {
    *context = fake->streams.at(stream).context;
  });
  succeed(driver.streamSynchronize, [](auto) {
    ++fake->waits;
    fake->finishWork();
  });
  succeed(driver.streamIsCapturing, [](auto, CaptureStatus *status) {
    *status = fake->captureId ? CaptureStatus::Active : CaptureStatus::None;
  });
  succeed(driver.streamGetCaptureInfo,
          [](auto, CaptureStatus *status, uint64_t *id, CUgraph_st **graph,
             CUgraphNode_st *const **nodes, size_t *count) {
            static CUgraphNode_st *node = nullptr;
            *id = fake->captureId;
            *status = *id ? CaptureStatus::Active : CaptureStatus::None;
            *graph = reinterpret_cast<CUgraph_st *>(*id);
            node = reinterpret_cast<CUgraphNode_st *>(fake->lastNode);
            *nodes = &node;
            *count = node ? 1 : 0;
          });
  succeed(driver.userObjectCreate, [](auto, void *data, auto destroy, auto...) {
    fake->userObjects.emplace_back(destroy, data);
  });

  succeed(driver.eventCreate, [](CUevent_st **event, unsigned) {
    *event = reinterpret_cast<CUevent_st *>(++fake->events);
  });
  succeed(driver.eventRecord,
          [](CUevent_st *event, auto) { fake->pendingEvents.insert(event); });
  driver.eventQuery = [](CUevent_st *event) {
    expectRelaxed();
    return fake->pendingEvents.contains(event) ? Result{600} : Result::Success;
  };
  succeed(driver.eventSynchronize, [](CUevent_st *event) {
    ++fake->waits;
    fake->pendingEvents.erase(event);
  });
}

static void fakeCode(Driver &driver) {
  driver.moduleLoadDataEx = [](CUmod_st **, const void *code, unsigned,
                               JitOption *options, void **values) {
    fake->loadedCode = static_cast<const char *>(code);
    EXPECT_EQ(options[0], JitOption::ErrorLog);
    std::string_view("the log").copy(static_cast<char *>(values[0]),
                                     reinterpret_cast<size_t>(values[1]));
    fake->liveModules += fake->loadResult == Result::Success;
    return fake->loadResult;
  };
  succeed(driver.moduleUnload, [](auto) { --fake->liveModules; });
  succeed(driver.launchKernelEx,
          [](const LaunchConfig *config, auto, void **parameters, auto) {
            EXPECT_FALSE(fake->contexts.empty());
            fake->launches.push_back({*static_cast<uint64_t *>(parameters[0]),
                                      config->hStream, config->numAttrs == 1});
            fake->lastNode = fake->launches.size();
            if (fake->runKernel)
              fake->runKernel(fake->launches.back().word);
          });
}

FakeDriver::FakeDriver() {
  fake = this;
#define DO_NOTHING(member, ...) succeed(functions.member);
  TALLY_CUDA_FUNCTIONS(DO_NOTHING)
  fakeDevice(functions);
  fakeContexts(functions);
  fakeMemory(functions);
  fakeStreams(functions);
  fakeCode(functions);
}

CUctx_st *FakeDriver::contextOf(int ordinal) {
  return reinterpret_cast<CUctx_st *>(uintptr_t{100} + ordinal);
}

void *FakeDriver::createStream(uintptr_t handle, CUctx_st *context) {
  auto *stream = reinterpret_cast<CUstream_st *>(handle);
  streams[stream] = {++streamsMade, context};
  return stream;
}

void FakeDriver::destroyGraphs() {
  for (auto [destroy, data] : userObjects)
    destroy(data);
  userObjects.clear();
}

} // namespace tally::cuda

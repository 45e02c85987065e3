#ifndef TALLY_TEST_UNIT_FAKEDRIVER_H
#define TALLY_TEST_UNIT_FAKEDRIVER_H

#include "runtime/cuda/CudaDevice.h"

#include <map>
#include <set>
#include <span>
#include <vector>

namespace tally::cuda {

/// A CUDA driver that runs nothing. It shows what the runtime asks for, and
/// stages what no machine at hand can, such as an old GPU. One at a time, on
/// one thread.
struct FakeDriver {
  FakeDriver();

  /// The primary context of a GPU.
  static CUctx_st *contextOf(int ordinal);

  /// Makes a handle stand for a new stream.
  void *createStream(uintptr_t handle, CUctx_st *context = contextOf(0));
  /// Lets all queued work end.
  void finishWork() { pendingEvents.clear(); }
  /// Drops the user objects that captured graphs hold.
  void destroyGraphs();

  Driver functions;

  // What it answers.
  Result initResult = Result::Success;
  Result loadResult = Result::Success;
  int gpus = 1;
  int major = 9;
  int minor = 0;
  /// How many blocks fit in the GPU's memory.
  size_t capacity = SIZE_MAX;
  /// Not zero while streams are being captured.
  uint64_t captureId = 0;
  /// The node that a captured launch follows.
  uintptr_t lastNode = 0;
  /// What a launch does with its first parameter, if anything.
  std::function<void(uint64_t)> runKernel;
  /// Of addresses that are not pageable.
  std::map<Address, MemoryKind> memoryKinds;

  struct Stream {
    uint64_t id;
    CUctx_st *context;
  };
  std::map<CUstream_st *, Stream> streams;
  uint64_t streamsMade = 0;

  // What it has seen.
  std::vector<CUctx_st *> contexts;
  int pushes = 0;
  CaptureMode captureMode = CaptureMode::Global;
  int modeChanges = 0;
  int allocations = 0;
  int pinnedAllocations = 0;
  int frees = 0;
  int waits = 0;
  int addressQueries = 0;
  std::string loadedCode;
  int liveModules = 0;
  std::set<Address> liveMemory;
  /// Blocks that were cleared, and on which stream.
  std::map<Address, CUstream_st *> cleared;
  std::map<Address, size_t> clearedBytes;
  std::map<void *, std::vector<uint64_t>> pinnedMemory;
  uintptr_t events = 0;
  std::set<CUevent_st *> pendingEvents;

  struct Launch {
    /// Its first parameter.
    uint64_t word;
    CUstream_st *stream;
    bool overlaps;
  };
  std::vector<Launch> launches;
  struct Upload {
    Address to;
    /// The host's memory itself, and no copy of it.
    std::span<const uint64_t> from;
  };
  std::vector<Upload> uploads;
  std::vector<std::pair<void (*)(void *), void *>> userObjects;
};

} // namespace tally::cuda

#endif // TALLY_TEST_UNIT_FAKEDRIVER_H

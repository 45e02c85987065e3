#include "runtime/cuda/CudaStream.h"

#include "runtime/Submission.h"
#include "tally/Error.h"

#include <array>
#include <chrono>
#include <cstring>

namespace tally::cuda {

static constexpr uint64_t mostBlocks = INT32_MAX;

/// After this long, what a wait through the driver adds is of no account.
static constexpr std::chrono::microseconds longestWatch(100);
static constexpr unsigned looksPerClock = 256;

/// A call's table lies after its scratch.
static size_t tableOffset(size_t scratchBytes) {
  return (scratchBytes + 255) / 256 * 256;
}

static size_t workspaceBytes(const Submission &submission) {
  return submission.table.empty() ? submission.scratchBytes
                                  : tableOffset(submission.scratchBytes) +
                                        submission.table.size_bytes();
}

static const std::shared_ptr<Code> &codeOf(const Submission &submission) {
  return static_cast<const CudaModule &>(submission.module).code();
}

static Queue::Needs needsOf(const Submission &submission) {
  return {codeOf(submission), workspaceBytes(submission), submission.relayBytes,
          submission.usesStatus};
}

[[noreturn]] static void refuseBlocks(uint64_t blocks) {
  throw Error("cannot launch " + std::to_string(blocks) +
              " blocks: CUDA allows " + std::to_string(mostBlocks));
}

/// Evaluates the plan, and checks it before anything is queued.
static void evaluate(const Submission &submission, const Workspace &workspace) {
  std::span<const uint64_t> values = submission.evaluate(workspace);
  for (const Launch &launch : submission.plan.launches)
    if (values[launch.groups] > mostBlocks)
      refuseBlocks(values[launch.groups]);
}

/// Keeps `holds` until the graph, its copies, the executable graphs made from
/// them and all their launches are gone.
static void giveToGraph(const Driver &driver, CUgraph_st *graph,
                        std::vector<Hold> holds) {
  constexpr std::string_view action = "give memory to a CUDA graph";
  auto owned = std::make_unique<std::vector<Hold>>(std::move(holds));
  CUuserObject_st *owner = nullptr;
  auto destroy = [](void *all) {
    delete static_cast<std::vector<Hold> *>(all);
  };
  driver.check(driver.userObjectCreate(&owner, owned.get(), destroy, 1,
                                       userObjectNoDestructorSync),
               action);
  std::ignore = owned.release();

  Result retained = driver.graphRetainUserObject(graph, owner, 1, 0);
  driver.userObjectRelease(owner, 1);
  driver.check(retained, action);
}

CudaStream::Capture CudaStream::findCapture() const {
  Capture capture;
  CaptureStatus status = CaptureStatus::None;
  CUgraphNode_st *const *nodes = nullptr;
  size_t count = 0;
  driver.check(driver.streamGetCaptureInfo(handle, &status, &capture.id,
                                           &capture.graph, &nodes, &count),
               "ask whether a GPU stream is being captured");
  if (status == CaptureStatus::None)
    return {};
  if (status != CaptureStatus::Active)
    throw Error("cannot use a GPU stream: an earlier error has invalidated its "
                "capture");
  if (count == 1)
    capture.lastNode = nodes[0];
  return capture;
}

inline bool CudaStream::hasCapture() const {
  CaptureStatus status = CaptureStatus::None;
  driver.check(driver.streamIsCapturing(handle, &status),
               "ask whether a GPU stream is being captured");
  return status != CaptureStatus::None && findCapture().graph;
}

bool CudaStream::isCapturing() const {
  Context::Current current(resources.context);
  return hasCapture();
}

void CudaStream::refuseCapture(std::string_view action) const {
  if (hasCapture())
    throw Error("cannot " + std::string(action) +
                " while the stream is being captured in a graph");
}

void CudaStream::upload(void *toDevice, const void *fromHost, size_t bytes) {
  copy(bytes, [&] {
    return driver.memcpyHtoDAsync(reinterpret_cast<Address>(toDevice), fromHost,
                                  bytes, handle);
  });
}

void CudaStream::download(void *toHost, const void *fromDevice, size_t bytes) {
  copy(bytes, [&] {
    return driver.memcpyDtoHAsync(toHost, reinterpret_cast<Address>(fromDevice),
                                  bytes, handle);
  });
}

void CudaStream::copy(size_t bytes, const std::function<Result()> &queueCopy) {
  if (bytes != 0) {
    constexpr std::string_view action = "copy between the host and the GPU";
    Context::Scope scope(resources.context);
    refuseCapture(action);
    Queues::Locked queue = queues.lock(handle);
    driver.check(queueCopy(), action);
  }
  synchronize();
}

void CudaStream::synchronize() {
  Context::Scope scope(resources.context);
  refuseCapture("wait for the GPU");
  Queues::Locked queue = queues.lock(handle);
  std::vector<Hold> unused = queue->takeUnused();
  queue->mustReport = false;
  queue.lock.unlock();
  driver.check(driver.streamSynchronize(handle), "finish the GPU's work");
  queue.lock.lock();
  queue->dropFinished();

  bool isOwn = queue->takeStatus();
  if (isOwn || resources.sharedStatus.take())
    throw Error(std::string("an earlier call ") +
                (isOwn ? "on this stream" : "on this GPU, as in a graph,") +
                " had offsets that fall, are negative or lie past the end of "
                "the data. They were clamped to the data, so its results are "
                "wrong");
}

bool CudaStream::needsWait() {
  if (resources.statusToken.use_count() > 1 || resources.sharedStatus.isSet())
    return true;
  Context::Current current(resources.context);
  return hasCapture() || queues.lock(handle)->needsWait();
}

void CudaStream::waitUntil(const std::function<bool()> &isDone) {
  using Clock = std::chrono::steady_clock;
  if (!needsWait()) {
    Clock::time_point end = Clock::now() + longestWatch;
    do {
      // Reading the clock takes far longer than a look.
      for (unsigned look = 0; look < looksPerClock; ++look)
        if (isDone())
          return;
    } while (Clock::now() < end);
  }
  synchronize();
}

void CudaStream::launch(const Submission &submission) const {
  static constinit LaunchAttribute overlap{
      LaunchAttributeId::ProgrammaticStreamSerialization, {1}};
  const Code &code = *codeOf(submission);
  uint64_t *values = submission.values.data();
  std::array<void *, mostLaunchArguments> parameters;
  LaunchConfig config{.hStream = handle, .attrs = &overlap};
  // Code that follows a launch of its plan is not made to follow anything else.
  bool hasLaunched = false;
  bool mayOverlap = submission.table.empty();
  for (const Launch &launch : submission.plan.launches) {
    config.gridDimX = static_cast<unsigned>(values[launch.groups]);
    if (config.gridDimX != 0) {
      config.blockDimX = launch.threadsPerGroup;
      config.numAttrs =
          launch.overlapsPrevious && mayOverlap && resources.overlapsLaunches;
      void **next = parameters.data();
#pragma GCC unroll 1
      for (TermId argument : launch.arguments)
        *next++ = values + argument;
      driver.check(driver.launchKernelEx(&config,
                                         code.functions[launch.function],
                                         parameters.data(), nullptr),
                   "launch a kernel");
      hasLaunched = true;
    }
    mayOverlap = hasLaunched;
  }
}

template <typename Action>
void CudaStream::waitIfItFails(Action queueWork) const {
  try {
    queueWork();
  } catch (...) {
    Context::Scope scope(resources.context);
    driver.streamSynchronize(handle);
    throw;
  }
}

void CudaStream::enqueue(const Submission &submission) {
  Context::Current current(resources.context);
  if (hasCapture()) {
    if (submission.isAwaited)
      refuseCapture("bring results to the host");
    enqueueInGraph(submission);
    return;
  }

  Queues::Locked queue = queues.lock(handle);
  queue->mustReport |= submission.usesStatus;
  if (submission.table.empty() && queue->has(needsOf(submission))) {
    evaluate(submission, queue->workspace);
    waitIfItFails([&] { launch(submission); });
  } else {
    enqueueAndProvide(submission, *queue.queue);
  }
}

void CudaStream::enqueueAndProvide(const Submission &submission, Queue &queue) {
  Context::Scope scope(resources.context);
  queue.provide(needsOf(submission), handle);
  Workspace workspace = queue.workspace;
  workspace.table = workspace.scratch + tableOffset(submission.scratchBytes);
  evaluate(submission, workspace);
  if (!submission.table.empty())
    queue.upload(workspace.table, std::as_bytes(submission.table), handle);
  waitIfItFails([&] {
    launch(submission);
    queue.endUpload(handle);
  });
}

void CudaStream::enqueueInGraph(const Submission &submission) {
  Context::Scope scope(resources.context);
  std::lock_guard lock(captureMutex);
  Capture capture = findCapture();
  std::span table = std::as_bytes(submission.table);
  size_t bytes = workspaceBytes(submission);

  // A graph may run beside any stream's work, and its branches beside each
  // other. So a call shares memory only with the one that it directly follows.
  BlockPool::Loan scratch, relay, staging;
  if (capture == lastCapture && capture.lastNode) {
    scratch = lastGraphScratch.lock();
    relay = lastGraphRelay.lock();
  }
  if (submission.relayBytes > (relay ? relay->bytes : 0))
    relay = resources.relays.borrow(submission.relayBytes);
  if (bytes > (scratch ? scratch->bytes : 0))
    scratch = resources.memory.borrow(bytes);
  if (!table.empty())
    staging = resources.pinned.borrow(table.size());

  Address address = scratch ? scratch->address : 0;
  Workspace workspace{address, address + tableOffset(submission.scratchBytes),
                      resources.sharedStatus.address(),
                      relay ? relay->address : 0};
  evaluate(submission, workspace);
  giveToGraph(driver, capture.graph,
              {scratch, relay, staging, codeOf(submission),
               submission.usesStatus ? resources.statusToken : nullptr});
  if (staging) {
    std::memcpy(staging->pointer(), table.data(), table.size());
    driver.check(driver.memcpyHtoDAsync(workspace.table, staging->pointer(),
                                        table.size(), handle),
                 "copy a list's table to the GPU");
  }
  launch(submission);
  lastCapture = findCapture();
  lastGraphScratch = scratch;
  lastGraphRelay = relay;
}

void CudaStream::reserve(const Submission &submission) {
  Context::Scope scope(resources.context);
  // Each captured call gets memory of its own.
  if (hasCapture())
    return;
  queues.lock(handle)->provide(needsOf(submission), handle);
  // This goes straight back to the pool.
  if (!submission.table.empty())
    resources.pinned.borrow(submission.table.size_bytes());
}

Buffer CudaStream::borrowMemory(size_t bytes) {
  Context::Current current(resources.context);
  refuseCapture("allocate a result");
  Queues::Locked locked = queues.lock(handle);
  BlockPool::Loan loan = locked->borrow(bytes, handle);
  return {loan->pointer(), [queue = locked.queue, loan](std::byte *) mutable {
            {
              std::lock_guard lock(queue->mutex);
              queue->giveBack(std::move(loan));
            }
            queue.reset();
          }};
}

Buffer CudaStream::borrowHostMemory(size_t bytes) {
  if (bytes <= resources.resultWords->bytes &&
      !resources.areResultWordsLent.test_and_set(std::memory_order_acquire))
    return {resources.resultWords->pointer(), [this](std::byte *) {
              resources.areResultWordsLent.clear(std::memory_order_release);
            }};
  BlockPool::Loan loan = resources.pinned.borrow(bytes);
  return {loan->pointer(), [loan](std::byte *) mutable { loan.reset(); }};
}

OwnedStream::OwnedStream(Device &owner, Resources &resources, Queues &queues)
    : CudaStream(owner, resources, queues, nullptr) {
  Context::Scope scope(resources.context);
  driver.check(driver.streamCreate(&handle, streamNonBlocking),
               "create a GPU stream");
}

OwnedStream::~OwnedStream() {
  Context::Scope scope(resources.context);
  // Queued work may still use the memory that is about to be lent again.
  driver.streamSynchronize(handle);
  queues.forget(handle);
  driver.streamDestroy(handle);
  resources.loader.unloadUnused();
}

} // namespace tally::cuda

#include "runtime/cuda/CudaStream.h"

#include "runtime/Submission.h"
#include "tally/Error.h"

#include <array>
#include <cstring>

namespace tally::cuda {

static constexpr uint64_t mostBlocks = INT32_MAX;

/// A call's table lies after its scratch.
static size_t tableOffset(size_t scratchBytes) {
  return (scratchBytes + 255) / 256 * 256;
}

static size_t workspaceBytes(size_t scratchBytes, size_t tableWords) {
  return tableWords == 0
             ? scratchBytes
             : tableOffset(scratchBytes) + tableWords * sizeof(uint64_t);
}

static const std::shared_ptr<Code> &codeOf(const Submission &submission) {
  return static_cast<const CudaModule &>(submission.module).code();
}

/// Evaluates the plan, and checks it before anything is queued.
static std::span<const uint64_t> evaluate(const Submission &submission,
                                          const Workspace &workspace) {
  std::span<const uint64_t> values = submission.evaluate(workspace);
  for (const Launch &launch : submission.plan.launches)
    if (values[launch.groups] > mostBlocks)
      throw Error("cannot launch " + std::to_string(values[launch.groups]) +
                  " blocks: CUDA allows " + std::to_string(mostBlocks));
  return values;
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

bool CudaStream::isCapturing() const {
  Context::Scope scope(resources.context);
  return findCapture().graph != nullptr;
}

void CudaStream::refuseCapture(std::string_view action) const {
  if (findCapture().graph)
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

void CudaStream::launch(const Plan &plan, const Code &code,
                        std::span<const uint64_t> values) const {
  LaunchAttribute overlap{LaunchAttributeId::ProgrammaticStreamSerialization,
                          {1}};
  std::array<void *, mostLaunchArguments> parameters;
  bool mayOverlap = false;
  for (const Launch &launch : plan.launches) {
    LaunchConfig config{.gridDimX =
                            static_cast<unsigned>(values[launch.groups]),
                        .blockDimX = launch.threadsPerGroup,
                        .hStream = handle};
    if (config.gridDimX == 0)
      continue;
    if (launch.overlapsPrevious && mayOverlap) {
      config.attrs = &overlap;
      config.numAttrs = 1;
    }
    for (size_t i = 0; i < launch.arguments.size(); ++i)
      parameters[i] = const_cast<uint64_t *>(&values[launch.arguments[i]]);
    driver.check(driver.launchKernelEx(&config, code.functions[launch.function],
                                       parameters.data(), nullptr),
                 "launch a kernel");
    mayOverlap = resources.overlapsLaunches;
  }
}

void CudaStream::enqueue(const Submission &submission) {
  Context::Scope scope(resources.context);
  if (findCapture().graph) {
    enqueueInGraph(submission);
    return;
  }

  const std::shared_ptr<Code> &code = codeOf(submission);
  Queues::Locked queue = queues.lock(handle);
  Address scratch = queue->findScratch(
      workspaceBytes(submission.scratchBytes, submission.table.size()), handle);
  Workspace workspace{scratch, scratch + tableOffset(submission.scratchBytes),
                      submission.usesStatus ? queue->findStatus() : 0,
                      submission.usesTickets ? queue->findTickets() : 0};
  std::span<const uint64_t> values = evaluate(submission, workspace);
  queue->use(code, handle);
  if (!submission.table.empty())
    queue->upload(workspace.table, std::as_bytes(submission.table), handle);
  launch(submission.plan, *code, values);
}

void CudaStream::enqueueInGraph(const Submission &submission) {
  std::lock_guard lock(captureMutex);
  Capture capture = findCapture();
  std::span table = std::as_bytes(submission.table);
  size_t bytes =
      workspaceBytes(submission.scratchBytes, submission.table.size());

  // A graph may run beside any stream's work, and its branches beside each
  // other. So a call shares memory only with the one that it directly follows.
  BlockPool::Loan scratch, tickets, staging;
  if (capture == lastCapture && capture.lastNode) {
    scratch = lastGraphScratch.lock();
    tickets = lastGraphTickets.lock();
  }
  if (submission.usesTickets && !tickets)
    tickets = resources.tickets.borrow(ticketBytes);
  if (bytes > (scratch ? scratch->bytes : 0))
    scratch = resources.memory.borrow(bytes);
  if (!table.empty())
    staging = resources.pinned.borrow(table.size());

  Address address = scratch ? scratch->address : 0;
  Workspace workspace{address, address + tableOffset(submission.scratchBytes),
                      resources.sharedStatus.address(),
                      tickets ? tickets->address : 0};
  std::span<const uint64_t> values = evaluate(submission, workspace);
  giveToGraph(driver, capture.graph,
              {scratch, tickets, staging, codeOf(submission)});
  if (staging) {
    std::memcpy(staging->pointer(), table.data(), table.size());
    driver.check(driver.memcpyHtoDAsync(workspace.table, staging->pointer(),
                                        table.size(), handle),
                 "copy a list's table to the GPU");
  }
  launch(submission.plan, *codeOf(submission), values);
  lastCapture = findCapture();
  lastGraphScratch = scratch;
  lastGraphTickets = tickets;
}

void CudaStream::reserve(const Submission &submission) {
  Context::Scope scope(resources.context);
  // Each captured call gets memory of its own.
  if (findCapture().graph)
    return;
  Queues::Locked queue = queues.lock(handle);
  size_t tableWords = submission.table.size();
  queue->findScratch(workspaceBytes(submission.scratchBytes, tableWords),
                     handle);
  queue->findStatus();
  if (submission.usesTickets)
    queue->findTickets();
  // These go straight back to the pool: for a fetch, and for the table.
  BlockPool::Loan results = resources.pinned.borrow(0);
  if (tableWords != 0)
    resources.pinned.borrow(tableWords * sizeof(uint64_t));
}

Buffer CudaStream::borrowMemory(size_t bytes) {
  Context::Scope scope(resources.context);
  refuseCapture("allocate a result");
  Queues::Locked locked = queues.lock(handle);
  BlockPool::Loan loan = locked->borrow(bytes);
  return {loan->pointer(), [queue = locked.queue, loan](std::byte *) mutable {
            {
              std::lock_guard lock(queue->mutex);
              queue->giveBack(std::move(loan));
            }
            queue.reset();
          }};
}

Buffer CudaStream::borrowHostMemory(size_t bytes) {
  Context::Scope scope(resources.context);
  refuseCapture("bring results to the host");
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

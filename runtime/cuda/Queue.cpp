#include "runtime/cuda/Queue.h"

#include "runtime/PerThread.h"
#include "tally/Error.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tally::cuda {

/// Enough for any whole-array reduction, so that most streams borrow once.
static constexpr size_t leastBlockBytes = size_t{1} << 20;

/// A host that is this far ahead of the GPU waits, rather than pin yet more.
static constexpr size_t mostPendingPinnedBytes = size_t{256} << 20;

Queue::~Queue() {
  Context::Scope scope(resources.context);
  while (!pending.empty())
    dropOldest();
  for (CUevent_st *event : spareEvents)
    driver.eventDestroy(event);
}

void Queue::holdForQueuedWork(Hold hold, CUstream_st *stream,
                              size_t pinnedBytes) {
  constexpr std::string_view action = "record an event on a GPU stream";
  if (spareEvents.empty()) {
    CUevent_st *event = nullptr;
    driver.check(driver.eventCreate(&event, eventDisableTiming), action);
    spareEvents.push_back(event);
  }
  driver.check(driver.eventRecord(spareEvents.back(), stream), action);
  pending.push_back({spareEvents.back(), std::move(hold), pinnedBytes});
  spareEvents.pop_back();
  pendingPinnedBytes += pinnedBytes;
}

void Queue::dropOldest() {
  spareEvents.push_back(pending.front().event);
  pendingPinnedBytes -= pending.front().pinnedBytes;
  pending.pop_front();
}

void Queue::dropFinished() {
  while (!pending.empty() &&
         driver.eventQuery(pending.front().event) == Result::Success)
    dropOldest();
}

BlockPool::Loan Queue::borrowFrom(BlockPool &pool, size_t bytes,
                                  CUstream_st *stream) {
  try {
    return pool.borrow(bytes);
  } catch (const Error &) {
    if (idle.empty() && pending.empty())
      throw;
  }
  Context::Scope scope(resources.context);
  driver.check(driver.streamSynchronize(stream), "finish the GPU's work");
  idle.clear();
  dropFinished();
  return pool.borrow(bytes);
}

Address Queue::grow(Memory &memory, BlockPool &pool, size_t bytes,
                    CUstream_st *stream) {
  dropFinished();
  BlockPool::Loan larger =
      borrowFrom(pool, std::max(bytes, leastBlockBytes), stream);
  if (memory.loan)
    holdForQueuedWork(memory.loan, stream);
  memory = {larger, larger->bytes};
  return larger->address;
}

void Queue::provide(const Needs &needs, CUstream_st *stream) {
  if (needs.scratchBytes > scratch.bytes)
    workspace.scratch =
        grow(scratch, resources.memory, needs.scratchBytes, stream);
  if (needs.relayBytes > relay.bytes)
    workspace.relay = grow(relay, resources.relays, needs.relayBytes, stream);
  if (needs.status && !status)
    workspace.status = status.emplace(resources.pinned).address();
  use(needs.code, stream);
}

bool Queue::needsWait() const {
  return mustReport || !idle.empty() || !pending.empty() ||
         std::ranges::any_of(codes, [](const std::shared_ptr<Code> &code) {
           return code->isDropped.load();
         });
}

std::vector<Hold> Queue::takeDroppedCode() {
  std::vector<Hold> dropped;
  std::erase_if(codes, [&](const std::shared_ptr<Code> &code) {
    bool isDropped = code->isDropped;
    if (isDropped)
      dropped.push_back(code);
    return isDropped;
  });
  return dropped;
}

void Queue::use(const std::shared_ptr<Code> &code, CUstream_st *stream) {
  if (std::ranges::find(codes, code) != codes.end())
    return;
  dropFinished();
  for (Hold &dropped : takeDroppedCode())
    holdForQueuedWork(std::move(dropped), stream);
  codes.push_back(code);
}

void Queue::upload(Address to, std::span<const std::byte> bytes,
                   CUstream_st *stream) {
  constexpr std::string_view action = "copy a list's table to the GPU";
  // The last call may have failed before it could.
  endUpload(stream);
  dropFinished();
  for (; pendingPinnedBytes > mostPendingPinnedBytes; dropOldest())
    driver.check(driver.eventSynchronize(pending.front().event), action);

  staging = resources.pinned.borrow(bytes.size());
  std::memcpy(staging->pointer(), bytes.data(), bytes.size());
  driver.check(
      driver.memcpyHtoDAsync(to, staging->pointer(), bytes.size(), stream),
      action);
}

void Queue::endUpload(CUstream_st *stream) {
  if (staging)
    holdForQueuedWork(staging, stream, staging->bytes);
  staging.reset();
}

BlockPool::Loan Queue::borrow(size_t bytes, CUstream_st *stream) {
  auto found =
      std::ranges::find(idle, BlockPool::roundUp(bytes), &Block::bytes);
  if (found == idle.end())
    return borrowFrom(resources.memory, bytes, stream);
  BlockPool::Loan loan = std::move(*found);
  idle.erase(found);
  return loan;
}

std::vector<Hold> Queue::takeUnused() {
  std::vector<Hold> unused = takeDroppedCode();
  unused.insert(unused.end(), idle.begin(), idle.end());
  idle.clear();
  return unused;
}

namespace {
/// A thread's note of a queue, which spares it the lock on them all.
struct RecentQueue {
  const Queues *owner = nullptr;
  uint64_t id = 0;
  std::weak_ptr<Queue> queue;
};
} // namespace

Queues::Locked Queues::lock(CUstream_st *stream) {
  const Driver &driver = resources.context.driver;
  unsigned long long id = 0;
  driver.check(driver.streamGetId(stream, &id), "identify a GPU stream");

  auto &recents = perThread<std::array<RecentQueue, 64>>();
  RecentQueue &recent = recents[id % recents.size()];
  std::shared_ptr<Queue> queue;
  if (recent.owner == this && recent.id == id)
    queue = recent.queue.lock();
  for (;; queue.reset()) {
    if (!queue) {
      queue = findOrAdd(id, stream);
      recent = {this, id, queue};
    }
    std::unique_lock lock(queue->mutex);
    if (!queue->isRetired) {
      queue->lastUse.store(made, std::memory_order_relaxed);
      return {std::move(queue), std::move(lock)};
    }
  }
}

std::shared_ptr<Queue> Queues::findOrAdd(uint64_t id, CUstream_st *stream) {
  std::lock_guard lock(mutex);
  if (auto found = queues.find(id); found != queues.end())
    return found->second;

  Context::Scope scope(resources.context);
  const Driver &driver = resources.context.driver;
  CUctx_st *context = nullptr;
  driver.check(driver.streamGetCtx(stream, &context), "identify a GPU stream");
  if (!resources.context.is(context))
    throw Error("cannot use a stream that belongs to another GPU, or to "
                "another context than the GPU's primary one");
  if (queues.size() >= mostQueues)
    retireOldest();
  ++made;
  return queues[id] = std::make_shared<Queue>(resources);
}

void Queues::retireOldest() {
  std::vector<std::pair<uint64_t, uint64_t>> usesAndIds;
  usesAndIds.reserve(queues.size());
  for (const auto &[id, queue] : queues)
    usesAndIds.emplace_back(queue->lastUse, id);
  std::ranges::sort(usesAndIds);
  usesAndIds.resize(usesAndIds.size() / 2);
  std::vector<std::shared_ptr<Queue>> retired;
  retired.reserve(usesAndIds.size());

  // Freeing memory waits for all streams, destroyed ones too. cuCtxSynchronize
  // would as well, but it ruins any capture that is going on.
  constexpr size_t wholePageBytes = size_t{2} << 20;
  Address page = resources.memory.allocate(wholePageBytes);
  for (auto [use, id] : usesAndIds) {
    auto entry = queues.find(id);
    std::unique_lock lock(entry->second->mutex, std::try_to_lock);
    if (lock && entry->second.use_count() == 1) {
      entry->second->isRetired = true;
      retired.push_back(std::move(entry->second));
      queues.erase(entry);
    }
  }
  resources.context.free(page, Space::Device);

  for (const std::shared_ptr<Queue> &queue : retired)
    if (queue->takeStatus())
      resources.sharedStatus.set();
}

void Queues::forget(CUstream_st *stream) {
  unsigned long long id = 0;
  if (resources.context.driver.streamGetId(stream, &id) != Result::Success)
    return;
  std::lock_guard lock(mutex);
  queues.erase(id);
}

} // namespace tally::cuda

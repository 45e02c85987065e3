#ifndef TALLY_RUNTIME_CUDA_QUEUE_H
#define TALLY_RUNTIME_CUDA_QUEUE_H

#include "runtime/cuda/Resources.h"

#include <deque>
#include <map>
#include <mutex>

namespace tally::cuda {

/// Memory or code that must stay as it is until some work is done.
using Hold = std::shared_ptr<const void>;

/// What the queued work of one CUDA stream uses. It never keeps the stream's
/// handle, for a user may destroy a stream at any time. Hold `mutex` to use it,
/// and drop it only when the stream's work is done.
class Queue {
public:
  explicit Queue(Resources &resources)
      : resources(resources), driver(resources.context.driver) {}
  Queue(const Queue &) = delete;
  ~Queue();

  /// At least this much memory, which each call may overwrite.
  Address findScratch(size_t bytes, CUstream_st *stream);
  Address findTickets();
  Address findStatus();
  bool takeStatus() const { return status && status->take(); }

  /// Keeps code loaded for the work that is about to be queued.
  void use(const std::shared_ptr<Code> &code, CUstream_st *stream);

  /// Queues a copy, by way of pinned memory.
  void upload(Address to, std::span<const std::byte> bytes,
              CUstream_st *stream);

  /// Memory that later work of this stream may use as soon as it is given back.
  BlockPool::Loan borrow(size_t bytes);
  void giveBack(BlockPool::Loan loan) { idle.push_back(std::move(loan)); }

  /// What no later work will use. Keep it until the stream has been waited for.
  std::vector<Hold> takeUnused();
  /// Drops what was held for work that is done by now.
  void dropFinished();

  /// Keeps the launches of one plan together.
  std::mutex mutex;
  /// Set when Queues forgets it. Whoever sees that must look it up again.
  bool isRetired = false;
  /// How many queues had been made when it was last used.
  std::atomic<uint64_t> lastUse = 0;

private:
  struct Pending {
    CUevent_st *event;
    Hold hold;
    size_t pinnedBytes;
  };

  /// Keeps `hold` until all that is queued by now is done.
  void holdForQueuedWork(Hold hold, CUstream_st *stream,
                         size_t pinnedBytes = 0);
  void dropOldest();
  std::vector<Hold> takeDroppedCode();

  Resources &resources;
  const Driver &driver;
  BlockPool::Loan scratch, tickets;
  std::optional<StatusWord> status;
  std::vector<std::shared_ptr<Code>> codes;
  std::vector<BlockPool::Loan> idle;
  std::deque<Pending> pending;
  size_t pendingPinnedBytes = 0;
  std::vector<CUevent_st *> spareEvents;
};

/// The queues of one GPU, by the ids of their streams, which unlike handles are
/// never used again.
class Queues {
public:
  /// Nothing tells of a user's stream that is destroyed. Beyond this many
  /// queues, the half that was used longest ago is retired.
  static constexpr size_t mostQueues = 256;

  struct Locked {
    Queue *operator->() const { return queue.get(); }

    std::shared_ptr<Queue> queue;
    std::unique_lock<std::mutex> lock;
  };

  explicit Queues(Resources &resources) : resources(resources) {}

  /// The stream must not be capturing. Call these within a Context::Scope.
  Locked lock(CUstream_st *stream);
  /// For a stream whose work is done, and which is about to be destroyed.
  void forget(CUstream_st *stream);

private:
  std::shared_ptr<Queue> findOrAdd(uint64_t id, CUstream_st *stream);
  void retireOldest();

  Resources &resources;
  std::mutex mutex;
  std::map<uint64_t, std::shared_ptr<Queue>> queues;
  std::atomic<uint64_t> made = 0;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_QUEUE_H

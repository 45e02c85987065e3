#ifndef TALLY_RUNTIME_CUDA_QUEUE_H
#define TALLY_RUNTIME_CUDA_QUEUE_H

#include "runtime/Evaluate.h"
#include "runtime/cuda/Resources.h"

#include <algorithm>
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

  /// What a call needs of its stream.
  struct Needs {
    const std::shared_ptr<Code> &code;
    size_t scratchBytes, relayBytes;
    bool status;
  };
  /// Whether `provide` would do nothing.
  bool has(const Needs &needs) const {
    return needs.scratchBytes <= scratch.bytes &&
           needs.relayBytes <= relay.bytes && (!needs.status || status) &&
           std::ranges::find(codes, needs.code) != codes.end();
  }
  /// Finds the memory, and keeps the code loaded for the work that is about to
  /// be queued.
  void provide(const Needs &needs, CUstream_st *stream);
  /// What has been provided. Each call may overwrite the scratch.
  Workspace workspace;

  /// Set by work that can write the status, and cleared before a wait.
  bool mustReport = false;
  bool takeStatus() const { return status && status->take(); }
  /// Whether a wait would have anything to report or to let go of.
  bool needsWait() const;

  /// Queues a copy, by way of pinned memory.
  void upload(Address to, std::span<const std::byte> bytes,
              CUstream_st *stream);
  /// Arranges for that memory to come back. It takes the driver a while, so do
  /// it after the launches that wait for the copy.
  void endUpload(CUstream_st *stream);

  /// Memory that later work of this stream may use as soon as it is given back.
  BlockPool::Loan borrow(size_t bytes, CUstream_st *stream);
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

  /// A block that only grows.
  struct Memory {
    BlockPool::Loan loan;
    size_t bytes = 0;
  };

  /// Keeps `hold` until all that is queued by now is done.
  void holdForQueuedWork(Hold hold, CUstream_st *stream,
                         size_t pinnedBytes = 0);
  /// If the GPU is full, waits for the stream to give up what it can.
  BlockPool::Loan borrowFrom(BlockPool &pool, size_t bytes,
                             CUstream_st *stream);
  /// Gives the new address.
  Address grow(Memory &memory, BlockPool &pool, size_t bytes,
               CUstream_st *stream);
  void use(const std::shared_ptr<Code> &code, CUstream_st *stream);
  void dropOldest();
  std::vector<Hold> takeDroppedCode();

  Resources &resources;
  const Driver &driver;
  Memory scratch, relay;
  BlockPool::Loan staging;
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

  /// The stream must not be capturing. Call these within a Context::Current.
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

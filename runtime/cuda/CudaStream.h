#ifndef TALLY_RUNTIME_CUDA_CUDASTREAM_H
#define TALLY_RUNTIME_CUDA_CUDASTREAM_H

#include "runtime/cuda/Queue.h"

namespace tally::cuda {

/// Whatever stream a handle stands for at the time of a call, on the calling
/// thread. What that stream's work uses is kept by its Queue, or by its graph.
class CudaStream : public StreamImpl {
public:
  CudaStream(Device &owner, Resources &resources, Queues &queues,
             CUstream_st *handle)
      : owner(owner), resources(resources), driver(resources.context.driver),
        queues(queues), handle(handle) {}

  Device &device() const final { return owner; }
  void *nativeHandle() const final { return handle; }

  void upload(void *toDevice, const void *fromHost, size_t bytes) final;
  void download(void *toHost, const void *fromDevice, size_t bytes) final;
  void synchronize() final;

  bool isCapturing() const final;
  void enqueue(const Submission &submission) final;
  void reserve(const Submission &submission) final;
  Buffer borrowMemory(size_t bytes) final;
  Buffer borrowHostMemory(size_t bytes) final;
  void waitUntil(const std::function<bool()> &isDone) final;

protected:
  Device &owner;
  Resources &resources;
  const Driver &driver;
  Queues &queues;
  CUstream_st *handle;

private:
  struct Capture {
    /// Null if the stream is not being captured.
    CUgraph_st *graph = nullptr;
    uint64_t id = 0;
    /// The node that the next will follow, if there is just one.
    CUgraphNode_st *lastNode = nullptr;

    bool operator==(const Capture &) const = default;
  };

  /// Call these within a Context::Current.
  bool hasCapture() const;
  Capture findCapture() const;
  /// Throws an Error "cannot <action>" during a capture.
  void refuseCapture(std::string_view action) const;
  void copy(size_t bytes, const std::function<Result()> &queueCopy);
  void enqueueInGraph(const Submission &submission);
  void enqueueAndProvide(const Submission &submission, Queue &queue);
  void launch(const Submission &submission) const;
  /// The launches before a failed one would otherwise write to memory that is
  /// by then in other use, such as the words of the next fetch.
  template <typename Action>
  void waitIfItFails(Action queueWork) const;
  bool needsWait();

  /// Keeps the launches of one captured plan together, and guards what follows.
  std::mutex captureMutex;
  /// After the latest captured call, and that call's memory.
  Capture lastCapture;
  std::weak_ptr<const Block> lastGraphScratch, lastGraphRelay;
};

/// A stream of Tally's own, which does not wait for the default stream.
class OwnedStream final : public CudaStream {
public:
  OwnedStream(Device &owner, Resources &resources, Queues &queues);
  ~OwnedStream() override;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_CUDASTREAM_H

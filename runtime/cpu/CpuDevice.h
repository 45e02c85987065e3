#ifndef TALLY_RUNTIME_CPU_CPUDEVICE_H
#define TALLY_RUNTIME_CPU_CPUDEVICE_H

#include "runtime/Device.h"
#include "runtime/cpu/Features.h"
#include "runtime/cpu/ThreadPool.h"

#include <mutex>

namespace tally {

/// Work is done by the time a call returns, so the queue is only a lock.
class CpuStream final : public StreamImpl {
public:
  CpuStream(Device &owner, ThreadPool &pool) : owner(owner), pool(pool) {}

  Device &device() const override { return owner; }
  void *nativeHandle() const override { return nullptr; }

  void upload(void *toDevice, const void *fromHost, size_t bytes) override {
    copy(toDevice, fromHost, bytes);
  }
  void download(void *toHost, const void *fromDevice, size_t bytes) override {
    copy(toHost, fromDevice, bytes);
  }
  void synchronize() override { std::lock_guard lock(mutex()); }

  void enqueue(const Submission &submission) override;
  void reserve(const Submission &submission) override;
  Buffer borrowMemory(size_t bytes) override { return owner.allocate(bytes); }
  Buffer borrowHostMemory(size_t bytes) override {
    return owner.allocate(bytes);
  }

  /// Whoever holds this has the stream's turn.
  std::mutex &mutex() { return queues.get().mutex; }

private:
  struct Queue {
    std::mutex mutex;
    Buffer scratch;
    size_t scratchBytes = 0;
    std::vector<uint64_t> arguments;
  };

  void growScratch(Queue &queue, size_t bytes);
  void copy(void *to, const void *from, size_t bytes);

  Device &owner;
  ThreadPool &pool;
  ProcessLocal<Queue> queues;
};

class CpuDevice : public DeviceImpl {
public:
  /// Throws an Error if this processor cannot run Tally's host code.
  explicit CpuDevice(unsigned threads);

  std::string description() const override;
  const std::string &target() const override { return targetName; }
  bool isHost() const final { return true; }

  Buffer allocate(size_t bytes) final;
  std::unique_ptr<Stream> createStream() final;
  Stream &stream(void *nativeHandle) final;

  std::unique_ptr<Module> load(const Variant &variant) override;
  bool hasFeature(std::string_view name) const override {
    return hostHasFeature(name);
  }
  void generalize(VariantKey &key) const override;
  std::optional<std::string> describeForeignMemory(const void *) const final {
    return std::nullopt;
  }

private:
  const std::string targetName = "cpu";
  ThreadPool pool;
  CpuStream defaultStream{*this, pool};
};

} // namespace tally

#endif // TALLY_RUNTIME_CPU_CPUDEVICE_H

#include "runtime/Device.h"
#include "runtime/Error.h"
#include "runtime/cpu/CpuModule.h"
#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include <sched.h>

namespace tally {
namespace {

/// Work is done by the time a call returns, so the queue is only a lock.
class CpuStream final : public Stream {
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
  void synchronize() override { std::lock_guard lock(queues.get().mutex); }

  void enqueue(const Module &module, const Plan &plan, size_t scratchBytes,
               const Evaluator &evaluate) override {
    Queue &queue = queues.get();
    std::lock_guard lock(queue.mutex);
    if (scratchBytes > queue.scratchBytes) {
      queue.scratch = owner.allocate(scratchBytes);
      queue.scratchBytes = scratchBytes;
    }
    std::span<const uint64_t> values =
        evaluate(reinterpret_cast<uintptr_t>(queue.scratch.get()));

    for (const Launch &launch : plan.launches) {
      queue.arguments.clear();
      for (TermId argument : launch.arguments)
        queue.arguments.push_back(values[argument]);
      pool.run(values[launch.groups],
               std::bind_front(static_cast<const CpuModule &>(module).function(
                                   launch.function),
                               queue.arguments.data()));
    }
  }

private:
  struct Queue {
    std::mutex mutex;
    Buffer scratch;
    size_t scratchBytes = 0;
    std::vector<uint64_t> arguments;
  };

  void copy(void *to, const void *from, size_t bytes) {
    std::lock_guard lock(queues.get().mutex);
    if (bytes != 0)
      std::memmove(to, from, bytes);
  }

  Device &owner;
  ThreadPool &pool;
  ProcessLocal<Queue> queues;
};

class CpuDevice final : public Device {
public:
  explicit CpuDevice(unsigned threads) : pool(threads) {}

  std::string description() const override {
    return "CPU, " + std::to_string(pool.size()) +
           (pool.size() == 1 ? " thread" : " threads");
  }
  const std::string &target() const override { return targetName; }
  bool isHost() const override { return true; }

  Buffer allocate(size_t bytes) override {
    void *memory = nullptr;
    if (posix_memalign(&memory, 256, std::max<size_t>(bytes, 1)) != 0)
      throw Error("cannot allocate " + std::to_string(bytes) +
                  " bytes on the CPU: out of memory");
    return {static_cast<std::byte *>(memory),
            [](std::byte *memory) { std::free(memory); }};
  }

  std::unique_ptr<Stream> createStream() override {
    return std::make_unique<CpuStream>(*this, pool);
  }

  std::unique_ptr<Module> load(const Variant &variant) override {
    return std::make_unique<CpuModule>(variant);
  }

private:
  const std::string targetName = "cpu";
  ThreadPool pool;
};

unsigned countUsableCores() {
  cpu_set_t cores;
  // This fails only on a machine with more cores than a cpu_set_t holds.
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
    return CPU_SETSIZE;
  return CPU_COUNT(&cores);
}

} // namespace

std::shared_ptr<Device> openCpu(unsigned threads) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("f16c"))
    throw Error("cannot use this CPU: Tally's host code needs AVX2, FMA and "
                "F16C, and it does not have all three");
  return std::make_shared<CpuDevice>(threads ? threads : countUsableCores());
}

} // namespace tally

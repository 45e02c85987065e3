#include "runtime/cpu/CpuDevice.h"

#include "runtime/InsertOnlyList.h"
#include "runtime/Submission.h"
#include "runtime/cpu/CpuModule.h"
#include "tally/Error.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <sched.h>

namespace tally {

void CpuStream::growScratch(Queue &queue, size_t bytes) {
  if (bytes > queue.scratchBytes) {
    queue.scratch = owner.allocate(bytes);
    queue.scratchBytes = bytes;
  }
}

void CpuStream::reserve(const Submission &submission) {
  std::lock_guard lock(mutex());
  growScratch(queues.get(), submission.scratchBytes);
}

void CpuStream::enqueue(const Submission &submission) {
  using Function = void (*)(const uint64_t *arguments, uint64_t group);

  Queue &queue = queues.get();
  std::lock_guard lock(queue.mutex);
  growScratch(queue, submission.scratchBytes);
  // Nothing reads this: wrong offsets in the host's memory were refused.
  uint32_t status = 0;
  std::vector<std::byte> relay(submission.relayBytes);
  std::span<const uint64_t> values = submission.evaluate(
      {.scratch = reinterpret_cast<uintptr_t>(queue.scratch.get()),
       .table = reinterpret_cast<uintptr_t>(submission.table.data()),
       .status = reinterpret_cast<uintptr_t>(&status),
       .relay = reinterpret_cast<uintptr_t>(relay.data())});

  const auto &code = static_cast<const CpuModule &>(submission.module);
  for (const Launch &launch : submission.plan.launches) {
    queue.arguments.clear();
    for (TermId argument : launch.arguments)
      queue.arguments.push_back(values[argument]);
    pool.run(values[launch.groups],
             [function = code.function<Function>(launch.function),
              arguments = queue.arguments.data()](uint64_t group) {
               function(arguments, group);
             });
  }
}

void CpuStream::copy(void *to, const void *from, size_t bytes) {
  std::lock_guard lock(mutex());
  if (bytes != 0)
    std::memmove(to, from, bytes);
}

CpuDevice::CpuDevice(unsigned threads) : pool(threads) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("f16c"))
    throw Error("cannot use this CPU: Tally's host code needs AVX2, FMA and "
                "F16C, and it does not have all three");
}

std::string CpuDevice::description() const {
  return "CPU, " + std::to_string(pool.size()) +
         (pool.size() == 1 ? " thread" : " threads");
}

Buffer CpuDevice::allocate(size_t bytes) {
  void *memory = nullptr;
  if (posix_memalign(&memory, 256, std::max<size_t>(bytes, 1)) != 0)
    throw Error("cannot allocate " + std::to_string(bytes) +
                " bytes on the CPU: out of memory");
  return {static_cast<std::byte *>(memory),
          [](std::byte *memory) { std::free(memory); }};
}

std::unique_ptr<Stream> CpuDevice::createStream() {
  return std::make_unique<CpuStream>(*this, pool);
}

Stream &CpuDevice::stream(void *nativeHandle) {
  if (nativeHandle)
    throw Error("cannot use a CUDA stream on " + description());
  return defaultStream;
}

void CpuDevice::generalize(VariantKey &key) const {
  // Alignment tells host code only whether runs of elements are whole vectors.
  if (key.form.elementRank == 1 || key.form.alignment != Alignment::Vector)
    key.form.alignment = Alignment::Byte;
}

std::unique_ptr<Module> CpuDevice::load(const Variant &variant) {
  return std::make_unique<CpuModule>(variant.code, variant.functions);
}

static unsigned countUsableCores() {
  cpu_set_t cores;
  // This fails only on a machine with more cores than a cpu_set_t holds.
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
    return CPU_SETSIZE;
  return CPU_COUNT(&cores);
}

std::shared_ptr<Device> openCpu(unsigned threads) {
  using Entry = std::pair<unsigned, std::shared_ptr<Device>>;
  // Never destroyed, so that a call from a static's destructor still works.
  static auto &devices = *new InsertOnlyList<Entry>;
  unsigned count = threads ? threads : countUsableCores();
  return devices
      .findOrAdd(
          [&](const Entry &entry) { return entry.first == count; },
          [&] { return Entry(count, std::make_shared<CpuDevice>(count)); })
      .second;
}

} // namespace tally

#ifndef TALLY_RUNTIME_CUDA_CUDADEVICE_H
#define TALLY_RUNTIME_CUDA_CUDADEVICE_H

#include "runtime/InsertOnlyList.h"
#include "runtime/cuda/CudaStream.h"

#include <array>

namespace tally::cuda {

/// What the driver knows of an address.
struct MemoryKind {
  MemoryType type = MemoryType::Pageable;
  bool isManaged = false;
  /// Of the GPU that it was allocated for.
  int ordinal = 0;
};

MemoryKind findMemoryKind(const Driver &driver, const void *address);

class CudaDevice final : public DeviceImpl {
public:
  /// Throws an Error that says why if the GPU cannot be used.
  static std::shared_ptr<CudaDevice> open(const Driver &driver,
                                          unsigned ordinal);

  CudaDevice(const Driver &driver, unsigned ordinal, int device,
             std::string name, int capability);

  std::string description() const override { return name; }
  const std::string &target() const override { return architecture; }
  bool isHost() const override { return false; }

  Buffer allocate(size_t bytes) override;
  std::unique_ptr<Stream> createStream() override;
  Stream &stream(void *nativeHandle) override;

  std::unique_ptr<Module> load(const Variant &variant) override;
  std::future<void> expectLoad(size_t tag) override;
  void generalize(VariantKey &) const override {}
  std::optional<std::string>
  describeForeignMemory(const void *address) const override;

  const Context &context() const { return resources.context; }

  const unsigned ordinal;

private:
  std::atomic<uint64_t> &entryOf(uint64_t page) const;
  /// As describeForeignMemory, from the driver.
  std::optional<std::string> askAbout(const void *address) const;

  std::string name;
  std::string architecture;
  std::atomic_flag hasExpectedLoad;
  Resources resources;
  Queues queues{resources};
  /// The users' streams, by a hash of their handles.
  std::array<InsertOnlyList<CudaStream>, 61> streams;
  /// Pages that this GPU was found to reach, by a hash. A stale entry can only
  /// let a wrong address through, as if it had not been checked.
  mutable std::array<std::atomic<uint64_t>, 8192> reachablePages = {};
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_CUDADEVICE_H

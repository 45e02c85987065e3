#ifndef TALLY_RUNTIME_CUDA_RESOURCES_H
#define TALLY_RUNTIME_CUDA_RESOURCES_H

#include "runtime/cuda/BlockPool.h"
#include "runtime/cuda/CudaModule.h"

namespace tally::cuda {

/// A word of pinned memory that kernels set, and a wait reads. See
/// Term::Status.
class StatusWord {
public:
  explicit StatusWord(BlockPool &pinned)
      : block(pinned.borrow(sizeof(uint32_t))) {
    word() = 0;
  }

  Address address() const { return block->address; }
  bool isSet() const { return word() != 0; }
  /// Whether it was set since this was last asked.
  bool take() const { return isSet() && word().exchange(0) != 0; }
  void set() const { word() = 1; }

private:
  std::atomic_ref<uint32_t> word() const {
    return std::atomic_ref(*reinterpret_cast<uint32_t *>(block->pointer()));
  }

  BlockPool::Loan block;
};

/// What all streams of one GPU share.
struct Resources {
  Resources(const Driver &driver, int device, bool overlapsLaunches)
      : context(driver, device), overlapsLaunches(overlapsLaunches) {}

  Context context;
  /// Whether the GPU has programmatic dependent launch.
  bool overlapsLaunches;
  BlockPool memory{context, Space::Device, &relays};
  BlockPool pinned{context, Space::Pinned};
  /// Code leaves these as it finds them, so each is zeroed only once.
  BlockPool relays{context, Space::Zeroed, &memory};
  CodeLoader loader{context};
  /// For graphs, which may be replayed on any stream. Any stream's wait reads
  /// it.
  StatusWord sharedStatus{pinned};
  /// Each graph that can set it holds a copy.
  const std::shared_ptr<const void> statusToken = std::make_shared<char>();
  /// For the results of one fetch at a time, which then need not ask the pool.
  BlockPool::Loan resultWords = pinned.borrow(0);
  std::atomic_flag areResultWordsLent;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_RESOURCES_H

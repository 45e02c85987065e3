#ifndef TALLY_RUNTIME_CUDA_SCRATCHPOOL_H
#define TALLY_RUNTIME_CUDA_SCRATCHPOOL_H

#include "runtime/cuda/Context.h"

#include <memory>

namespace tally::cuda {

struct ScratchBlock {
  Address address = 0;
  size_t bytes = 0;
};

/// Lends scratch memory to streams and graphs. A graph gives its block back
/// from a callback that may not call CUDA, so blocks are kept for the next
/// borrower and freed only with the pool.
class ScratchPool {
public:
  /// Dropping it returns the block, on any thread and with no call to CUDA. A
  /// block that outlives the pool is freed with the primary context.
  using Loan = std::shared_ptr<const ScratchBlock>;

  explicit ScratchPool(const Context &context);
  ScratchPool(const ScratchPool &) = delete;
  ~ScratchPool();

  Loan borrow(size_t bytes);

  /// A block that stays lent until `graph`, its copies, the executable graphs
  /// made from them and all their launches are gone.
  ScratchBlock borrowForGraph(size_t bytes, CUgraph_st *graph);

private:
  struct Shelf;

  const Context &context;
  std::shared_ptr<Shelf> shelf;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_SCRATCHPOOL_H

#ifndef TALLY_RUNTIME_CUDA_BLOCKPOOL_H
#define TALLY_RUNTIME_CUDA_BLOCKPOOL_H

#include "runtime/cuda/Context.h"

#include <memory>

namespace tally::cuda {

struct Block {
  Address address = 0;
  size_t bytes = 0;

  std::byte *pointer() const { return reinterpret_cast<std::byte *>(address); }
};

/// Lends memory to streams and graphs. A graph gives its blocks back from a
/// callback that may not call CUDA, and freeing waits for the whole GPU. So
/// blocks are kept for the next borrower until memory runs out.
class BlockPool {
public:
  /// Dropping it returns the block, on any thread and with no call to CUDA. A
  /// block that outlives the pool is freed with the primary context.
  using Loan = std::shared_ptr<const Block>;

  /// When memory runs out, the idle blocks of `rival` are freed too.
  BlockPool(const Context &context, Space space, BlockPool *rival = nullptr);
  BlockPool(const BlockPool &) = delete;
  ~BlockPool();

  /// The size of the block that is lent for so many bytes.
  static size_t roundUp(size_t bytes);

  Loan borrow(size_t bytes);

  /// Memory that does not come back to the pool.
  Address allocate(size_t bytes);

private:
  struct Shelf;

  void freeIdleBlocks();

  const Context &context;
  Space space;
  BlockPool *rival;
  std::shared_ptr<Shelf> shelf;
};

} // namespace tally::cuda

#endif // TALLY_RUNTIME_CUDA_BLOCKPOOL_H

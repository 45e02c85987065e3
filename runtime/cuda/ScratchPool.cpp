#include "runtime/cuda/ScratchPool.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

namespace tally::cuda {

/// Enough for any whole-array reduction, so that most streams borrow once.
static constexpr size_t leastBlockBytes = size_t{1} << 20;

/// The blocks that nobody has borrowed. Its lock is never held across a call to
/// CUDA, whose callbacks take it.
struct ScratchPool::Shelf {
  void put(ScratchBlock block) {
    std::lock_guard lock(mutex);
    blocks.emplace(block.bytes, block.address);
  }

  /// The smallest block of at least this size.
  std::optional<ScratchBlock> take(size_t bytes) {
    std::lock_guard lock(mutex);
    auto found = blocks.lower_bound(bytes);
    if (found == blocks.end())
      return std::nullopt;
    ScratchBlock block{found->second, found->first};
    blocks.erase(found);
    return block;
  }

  std::mutex mutex;
  std::multimap<size_t, Address> blocks;
};

ScratchPool::ScratchPool(const Context &context)
    : context(context), shelf(std::make_shared<Shelf>()) {}

ScratchPool::~ScratchPool() {
  while (std::optional<ScratchBlock> block = shelf->take(0))
    context.free(block->address);
}

ScratchPool::Loan ScratchPool::borrow(size_t bytes) {
  std::optional<ScratchBlock> block = shelf->take(bytes);
  if (!block) {
    bytes = std::max(bytes, leastBlockBytes);
    block = {context.allocate(bytes), bytes};
  }
  return {new ScratchBlock(*block), [shelf = shelf](const ScratchBlock *lent) {
            shelf->put(*lent);
            delete lent;
          }};
}

ScratchBlock ScratchPool::borrowForGraph(size_t bytes, CUgraph_st *graph) {
  const Driver &driver = context.driver;
  constexpr std::string_view action = "give scratch memory to a CUDA graph";
  Context::Scope scope(context);
  auto loan = std::make_unique<Loan>(borrow(bytes));

  CUuserObject_st *owner = nullptr;
  auto destroy = [](void *loan) { delete static_cast<Loan *>(loan); };
  driver.check(driver.userObjectCreate(&owner, loan.get(), destroy, 1,
                                       userObjectNoDestructorSync),
               action);
  ScratchBlock block = **loan.release();

  Result retained = driver.graphRetainUserObject(graph, owner, 1, 0);
  driver.userObjectRelease(owner, 1);
  driver.check(retained, action);
  return block;
}

} // namespace tally::cuda

#include "runtime/cuda/BlockPool.h"

#include "tally/Error.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace tally::cuda {

/// The blocks that nobody has borrowed, by size. Its lock is never held across
/// a call to CUDA, whose callbacks take it.
struct BlockPool::Shelf {
  using Blocks = std::map<size_t, std::vector<Address>>;

  void put(Block block) {
    std::lock_guard lock(mutex);
    blocks[block.bytes].push_back(block.address);
  }

  /// Zero if there is none.
  Address take(size_t bytes) {
    std::lock_guard lock(mutex);
    std::vector<Address> &idle = blocks[bytes];
    if (idle.empty())
      return 0;
    Address address = idle.back();
    idle.pop_back();
    return address;
  }

  Blocks takeAll() {
    std::lock_guard lock(mutex);
    return std::exchange(blocks, {});
  }

  std::mutex mutex;
  Blocks blocks;
};

BlockPool::BlockPool(const Context &context, Space space, BlockPool *rival)
    : context(context), space(space), rival(rival),
      shelf(std::make_shared<Shelf>()) {}

BlockPool::~BlockPool() { freeIdleBlocks(); }

void BlockPool::freeIdleBlocks() {
  for (const auto &[bytes, addresses] : shelf->takeAll())
    for (Address address : addresses)
      context.free(address, space);
}

size_t BlockPool::roundUp(size_t bytes) {
  // Four sizes for each power of two.
  size_t step = std::max<size_t>(std::bit_floor(bytes) / 4, 256);
  return std::max({bytes, step, (bytes + step - 1) / step * step});
}

Address BlockPool::allocate(size_t bytes) {
  try {
    return context.allocate(bytes, space);
  } catch (const Error &) {
    freeIdleBlocks();
    if (rival)
      rival->freeIdleBlocks();
    return context.allocate(bytes, space);
  }
}

BlockPool::Loan BlockPool::borrow(size_t bytes) {
  struct Lent : Block {
    ~Lent() {
      if (address != 0)
        shelf->put(*this);
    }
    std::shared_ptr<Shelf> shelf;
  };
  auto lent = std::make_shared<Lent>();
  lent->shelf = shelf;
  lent->bytes = roundUp(bytes);
  lent->address = shelf->take(lent->bytes);
  if (lent->address == 0)
    lent->address = allocate(lent->bytes);
  return lent;
}

} // namespace tally::cuda

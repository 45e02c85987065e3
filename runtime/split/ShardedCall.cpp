#include "runtime/split/Share.h"
#include "tally/Partial.h"

#include <numeric>

namespace tally {

using namespace split;

ShardedCall::ShardedCall(const Kernel &kernel, Stream &stream, Call call,
                         Shard shard)
    : SplitCall(std::make_unique<Share>(kernel, stream, std::move(call))) {
  Share &share = getShare();
  if (share.isEach())
    share.fail("a result for each member needs a cut for each: use a CutCall");
  share.checkWithinRow(shard.first,
                       std::reduce(share.counts.begin(), share.counts.end()),
                       shard.length, "");
  bool hasLists = share.hasLists();
  if (!hasLists && shard.firstMember != 0)
    share.fail("the shard has a first member, but the call has no lists");
  share.setOrigin({shard.first, shard.length, shard.firstMember,
                   hasLists ? shard.first : 0});
}

size_t ShardedCall::recordBytes() const {
  const Share &share = getShare();
  size_t bytes = countOf(share.shapeOfRows) *
                 StateLayout(share.currentRound().reduce).bytes();
  return (bytes + 7) / 8 * 8;
}

bool ShardedCall::writesByPosition() const {
  return getShare().parts.finishUsesPositions;
}

static void checkAddress(const Share &share, const void *records,
                         size_t bytes) {
  if (bytes == 0)
    return;
  if (!records || reinterpret_cast<uintptr_t>(records) % 8 != 0)
    share.fail("a record needs an address that is a multiple of 8, and is not "
               "null");
}

void ShardedCall::reduce(void *record) {
  Share &share = getShare();
  const Kernel &kernel = share.currentRound().reduce;
  checkAddress(share, record, recordBytes());
  share.call.results =
      StateLayout(kernel).view(nullptr, record, share.shapeOfRows);
  kernel.launch(share.stream, share.call);
}

void ShardedCall::advance(const void *records, size_t count) {
  Share &share = getShare();
  size_t bytes = recordBytes();
  if (count == 0)
    share.fail("needs a record from each rank, but has none");
  checkAddress(share, records, bytes);
  const Kernel &join = share.currentRound().join;
  StateLayout layout(join);

  Shape shape = share.shapeOfRows;
  Strides strides = denseStrides(shape, layout.bytes());
  shape.push_back(count);
  strides.push_back(static_cast<int64_t>(bytes));
  std::vector<Operand> rows =
      layout.view(nullptr, const_cast<void *>(records), shape, strides);

  std::byte *joined = share.memory.allocate(bytes);
  join.launch(share.stream,
              {share.forJoin(share.getScalars(), std::move(rows)),
               layout.view(&share.stream.device(), joined, share.shapeOfRows),
               Axes{{-1}}});
  share.endRound(joined);
}

} // namespace tally

// The schedule of columns, which threads take in bundles of neighbours.

#include "compiler/lowering/Operands.h"
#include "compiler/targets/gpu/Strategy.h"

namespace mlir::tally::gpu_schedule {

using enum Role;

namespace {
struct Columns : Strategy {
  /// Bits of the columns that one thread takes.
  unsigned getSlotBits(bool isSmall) const {
    if (isSmall && hasVectors)
      return std::min({2U, rows.getColumnBits(),
                       llvm::Log2_32(runBytes / profile.kernelWidestBytes)});
    return isSmall && rows.getColumnBits() > laneBits && hasRowsEnough() ? 1
                                                                         : 0;
  }

  /// Wide bundles have many states to merge, so they make few blocks.
  unsigned getBlocksFor(unsigned bundleBits) const {
    unsigned blocks = getBlocks();
    if (hasRowsEnough() || profile.state.fields.empty())
      return blocks;
    bundleBits = std::min(bundleBits, rows.getColumnBits());
    return std::max(
        std::min(blocks, 1024U),
        limitGroups(16384, profile.state.recordBytes << bundleBits));
  }

  /// Vectors and the low lanes take neighbouring rows. The other lanes of the
  /// block share those rows, if they are long or few lie side by side.
  ScheduleFields choose() const {
    bool isSmall = profile.kernelRecordBytes <= 16 && profile.kernelCost <= 24;
    unsigned slotBits = getSlotBits(isSmall);
    // Idle lanes cost less than a second bundle in the same cache lines.
    unsigned rowLanes = excess(rows.getColumnBits() + rows.getMoreColumns(),
                               slotBits, laneBits);
    unsigned length = rows.getLengthBits();
    bool hasMoreLoads = isSmall && (slotBits == 0 || length == 7);
    unsigned blocks = getBlocksFor(slotBits + rowLanes);
    // Rows that are cut need more in flight than the widest bundle allows. It
    // shrinks to give them lanes, unless it has all the columns.
    if (slotBits + rowLanes == 7 && !hasRowsEnough()) {
      hasMoreLoads = rows.getMoreColumns();
      rowLanes -= hasMoreLoads ? 0 : 1;
    }
    unsigned lanes = std::max(excess(length, 5, blockBits - rowLanes),
                              std::min(length, laneBits - rowLanes));

    unsigned inLine = std::min(lanes, laneBits);
    auto step = makeColumnLayout(std::min(length, leafBits), inLine,
                                 hasMoreLoads ? 4 : 3);
    step.append(lanes - inLine, Lane);
    return {.step = step,
            .edge = step,
            .groups = blocks,
            .rows = makeLayout({{Vector, slotBits},
                                {Lane, rowLanes},
                                {Worker, blockBits - rowLanes - lanes}})};
  }
};
} // namespace

ScheduleFields scheduleColumns(const Strategy &strategy) {
  return Columns{strategy}.choose();
}

} // namespace mlir::tally::gpu_schedule

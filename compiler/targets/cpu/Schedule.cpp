#include "compiler/host/Processor.h"
#include "compiler/lowering/GroupShape.h"
#include "compiler/lowering/Operands.h"
#include "compiler/lowering/Scheduling.h"
#include "compiler/targets/cpu/Passes.h"

namespace mlir::tally {
#define GEN_PASS_DEF_CPUSCHEDULE
#include "compiler/targets/cpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using enum Role;

/// Enough tasks to balance many cores.
static constexpr unsigned maxTasks = 256;
/// Fewer elements than this are not worth waking a thread for.
static constexpr unsigned minTaskElements = 1U << 15;

namespace {

class CpuScheduler : public Scheduler {
public:
  CpuScheduler(unsigned vectorBytes, MemoryHabits habits, Alignment alignment)
      : vectorBytes(vectorBytes), habits(habits), alignment(alignment) {}

private:
  ScheduleAttr scheduleSweep(MLIRContext *context,
                             const SweepProfile &profile) override {
    RowsAttr rows = profile.rows;
    ScheduleFields fields =
        profile.hasColumns ? forColumns(profile) : forRows(profile);
    // With this many rows, none need be cut to keep the cores busy.
    bool hasRowsEnough = rows.getLengthBits() <= leafBits ||
                         rows.getRowBits() > (profile.hasColumns ? 15 : 6);
    fields.groups =
        hasRowsEnough ? 1 : limitGroups(maxTasks, profile.state.recordBytes);
    fields.grain = minTaskElements;
    if (profile.hasColumns && !hasRowsEnough)
      fields.grain /= countOf(fields.rows, Vector);
    if (rows.isRagged())
      fields.weight = 16;
    return fields.get(context);
  }

  /// Slots that are filled one by one make long code.
  unsigned getSlotBits(const SweepProfile &profile) const {
    if (profile.rows.getElementRank() > 1)
      return alignment == Alignment::Vector && profile.isContiguous
                 ? std::min(llvm::Log2_32(runBytes / profile.widestBytes),
                            profile.rows.getLengthBits())
                 : 0;
    unsigned most = !profile.isContiguous       ? 3
                    : profile.state.isOrdered() ? lineBits
                                                : 6;
    return std::min({llvm::Log2_32(vectorBytes / profile.narrowestBytes), most,
                     profile.rows.getLengthBits()});
  }

  /// Each loop of the tree moves the state through memory, so even a heavy
  /// kernel unrolls a little.
  static unsigned getUnrolledLines(const SweepProfile &profile, bool isCheap,
                                   unsigned inLine) {
    if (!isCheap)
      return 1;
    if (profile.cost > 24)
      return profile.state.isOrdered() && !profile.writes ? 2 : 1;
    // Several fields of eight lines do not fit in the registers.
    bool spills = profile.state.getOrdered().size() > 1 && inLine > 1;
    return profile.writes || spills ? 2 : 3;
  }

  void suitMemory(ScheduleFields &fields, const SweepProfile &profile) const {
    if (profile.writesApart)
      fields.bypass = habits.bypass;
    else if (profile.state.getOrdered().size() > 1)
      fields.prefetch = habits.prefetchWhenBusy;
    // Stores past the cache have few buffers to gather lines in.
    if (!profile.state.isOrdered() && profile.writesApart)
      fields.streams = std::min(habits.streams, 2U);
    else if (!profile.state.isOrdered() && profile.inputs == 1)
      fields.streams = habits.streams;
  }

  /// Memory is read in order, which the hardware's prefetcher needs.
  ScheduleFields forRows(const SweepProfile &profile) const {
    RowsAttr rows = profile.rows;
    bool isOrdered = profile.state.isOrdered();
    unsigned slots = getSlotBits(profile);
    bool isCheap = profile.isContiguous && rows.getElementRank() == 1;
    unsigned inLine = isOrdered && isCheap ? lineBits - slots : 0;

    unsigned edgeBits = isOrdered ? leafBits : slots;
    if (rows.getLengthBits() <= leafBits)
      edgeBits = rows.getLengthBits();
    unsigned edgeInLine = std::min(inLine, edgeBits - slots);
    auto edge = makeLayout({{Vector, slots},
                            {Unroll, edgeInLine},
                            {Loop, edgeBits - slots - edgeInLine}});
    if (rows.getLengthBits() <= leafBits)
      return {.step = edge, .edge = edge, .prefetch = habits.prefetch};
    // One row has one edge, which is best kept small.
    if (rows.getRowRank() == 0 && !rows.isRagged() && !profile.gainsIfFinite)
      edge = makeLayout({{Loop, isOrdered ? leafBits : 0}});

    ScheduleFields fields{.step = {},
                          .edge = edge,
                          .prefetch = habits.prefetch,
                          .finite = profile.gainsIfFinite};
    if (rows.isFlat())
      suitMemory(fields, profile);

    unsigned unrolled = inLine + getUnrolledLines(profile, isCheap, inLine);
    // Loops spread the cost of joining a vector's slots, which a sweep that
    // writes can afford at every step. Streams must take short turns.
    unsigned stepBits = isOrdered            ? leafBits
                        : profile.writes     ? slots + unrolled
                        : fields.streams > 1 ? slots + 4
                                             : slots + 6;
    fields.step = makeLayout({{Vector, slots},
                              {Unroll, unrolled},
                              {Loop, stepBits - slots - unrolled}});
    if (rows.getKind() == RowKind::Segments && isCheap)
      fields.tiers = {makeLayout({{Vector, 3}})};
    return fields;
  }

  /// A vector takes neighbouring rows. The tree jumps about in a column, so a
  /// light kernel reads several cache lines wherever it lands.
  static ScheduleFields forColumns(const SweepProfile &profile) {
    bool isLight = profile.isContiguous && profile.kernelCost <= 8 &&
                   profile.kernelRecordBytes <= 8;
    unsigned slots = std::min(profile.rows.getColumnBits(), isLight ? 6U : 4U);
    auto step =
        makeColumnLayout(std::min(profile.rows.getLengthBits(), leafBits),
                         /*laneBits=*/0, /*unrolled=*/isLight ? 2 : 1);
    return {.step = step, .edge = step, .rows = makeLayout({{Vector, slots}})};
  }

  ScheduleAttr scheduleMerge(MLIRContext *context,
                             const SweepProfile &) override {
    return ScheduleFields{{}, {}}.get(context);
  }

  LogicalResult verify(Operation *op, ScheduleAttr schedule,
                       const SweepProfile &) override {
    if (GroupShape(schedule).getThreads() != 1)
      return op->emitOpError("can have no lanes and one worker on the CPU, but "
                             "has ")
             << schedule;
    return success();
  }

  unsigned vectorBytes;
  MemoryHabits habits;
  Alignment alignment;
};

struct CpuSchedulePass : mlir::tally::impl::CpuScheduleBase<CpuSchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    unsigned bytes = vectorBytes ? vectorBytes : getHost().getVectorBytes();
    if (bytes < 8 || !llvm::isPowerOf2_32(bytes)) {
      getOperation().emitError(
          "vector-bytes must be a power of two from 8, not ")
          << bytes;
      return signalPassFailure();
    }
    if (failed(CpuScheduler(bytes, getHost().getMemoryHabits(), alignment)
                   .run(getOperation(), schedule)))
      signalPassFailure();
  }
};

} // namespace

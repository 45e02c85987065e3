#include "compiler/host/Processor.h"
#include "compiler/lowering/GroupShape.h"
#include "compiler/lowering/Operands.h"
#include "compiler/lowering/Scheduling.h"
#include "compiler/targets/cpu/Passes.h"

#include "llvm/TargetParser/X86TargetParser.h"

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
/// Stores past the cache have few buffers to gather lines in.
static constexpr unsigned maxBypassingStreams = 4;
/// With more, the states of a line fill AVX2's registers.
static constexpr unsigned maxFieldsForLines = 4;
/// With fewer at once, the processor waits for each multiply-add.
static constexpr unsigned registersPerPolynomial = 4;
/// Streams that are only read do best in turns this short.
static constexpr unsigned turnBytes = 256;
static constexpr unsigned pageBytes = 4096;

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
    unsigned slots = vectorBytes / profile.narrowestBytes;
    // The ops on a vector of several registers alternate among them.
    if (profile.hasPolynomial)
      slots = std::max(slots, registersPerPolynomial * vectorBytes /
                                  std::max(profile.widestBytes, 4U));
    return std::min({llvm::Log2_32(slots), most, profile.rows.getLengthBits()});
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

  /// Without a tree, loops only spread the cost of joining a vector's slots. A
  /// sweep that writes can afford that at every step, and streams must take
  /// short turns, though less so if they store past the cache.
  static unsigned getLoopBits(const ScheduleFields &fields,
                              const SweepProfile &profile, unsigned unrolled) {
    if (fields.bypass != 0)
      return 3 - unrolled;
    return profile.writes || fields.streams > 1 ? 0 : 6 - unrolled;
  }

  /// It ends in two edges, which cost a short row more than it saves.
  static bool gainsByScreening(const SweepProfile &profile) {
    return profile.state.ranking && !profile.writes &&
           profile.rows.getKind() != RowKind::Segments &&
           profile.rows.getLengthBits() > leafBits + 2;
  }

  MemoryHabit getHabit(const SweepProfile &profile, bool isCheap) const {
    RowsAttr rows = profile.rows;
    if (!isCheap || rows.getKind() == RowKind::Segments)
      return habits.other;
    // Any bound on the length is too low for streams to be pages apart.
    bool isShort = rows.getLengthBits() != ::tally::SizeClass::unbounded;
    // The next row can come while later sweeps work in the cache.
    if (isShort && profile.kernelSweeps > 1)
      return {.prefetch = pageBytes};
    if (isShort || rows.isRagged())
      return habits.manyRows;
    size_t ordered = profile.state.getOrdered().size();
    if (profile.writes && ordered != 0)
      return {.prefetch = habits.other.prefetch,
              .bypass = profile.writesApart ? habits.apart.bypass : 0};
    if (profile.writes)
      return profile.writesApart ? habits.apart : habits.inPlace;
    if (ordered == 0 || gainsByScreening(profile))
      return habits.anyOrder;
    bool isLight = profile.state.fields.size() == 1 && profile.cost <= 8 &&
                   profile.inputs <= 2;
    return isLight ? habits.lightTree : habits.heavyTree;
  }

  static void suitMemory(ScheduleFields &fields, const SweepProfile &profile,
                         MemoryHabit habit) {
    fields.prefetch = habit.prefetch;
    fields.bypass = profile.rows.isFlat() ? habit.bypass : 0;
    fields.streams =
        std::max(habit.streams / llvm::bit_ceil(profile.inputs), 1U);
    if (habit.bypass != 0)
      fields.streams = std::min(fields.streams, maxBypassingStreams);
  }

  /// The tree's streams lie within a step, which is long so that they are pages
  /// apart. A trip takes 512 bytes at most. Edges then have more to do.
  static void layOutTreeInStreams(ScheduleFields &fields,
                                  const SweepProfile &profile, unsigned slots) {
    slots = std::max(slots, 4U);
    unsigned tripBits =
        std::min(llvm::Log2_32(512 / profile.widestBytes), slots + 3);
    fields.step = makeLayout({{Vector, slots},
                              {Unroll, tripBits - slots},
                              {Loop, std::min(7U, 14 - tripBits)}});
    fields.edge = makeLayout({{Vector, slots}, {Loop, leafBits - slots}});
  }

  /// Where the state of a line does not fit in the registers, a loop takes its
  /// vectors in turn. That jumps about, so it must be asked for well ahead.
  static void layOutByColumns(ScheduleFields &fields, unsigned slots) {
    fields.step = makeLayout({{Vector, slots},
                              {Loop, lineBits - slots},
                              {Unroll, 3},
                              {Loop, leafBits - lineBits - 3}});
    fields.prefetch = pageBytes;
  }

  /// Only the trip matters. Each task takes an edge, so that has vectors too.
  static void layOutForScreening(ScheduleFields &fields,
                                 const SweepProfile &profile, unsigned slots) {
    unsigned tripBits = std::max(slots + (profile.cost > 32 ? 2 : 3), lineBits);
    fields.step = makeLayout({{Vector, slots},
                              {Unroll, tripBits - slots},
                              {Loop, leafBits - tripBits}});
    fields.screen = true;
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
      return {.step = edge,
              .edge = edge,
              .prefetch = getHabit(profile, isCheap).prefetch};
    bool screens = isCheap && gainsByScreening(profile);
    // One row has one edge, which is best kept small.
    bool isOneRow = rows.getRowRank() == 0 && !rows.isRagged();
    if (isOneRow && !profile.gainsIfFinite() && !screens)
      edge = makeLayout({{Loop, isOrdered ? leafBits : 0}});

    ScheduleFields fields{
        .step = {}, .edge = edge, .finite = profile.gainsIfFinite()};
    MemoryHabit habit = getHabit(profile, isCheap);
    suitMemory(fields, profile, habit);

    unsigned unrolled = inLine + getUnrolledLines(profile, isCheap, inLine);
    bool takesTurns = !isOrdered && !profile.writes && fields.streams > 1;
    if (unsigned most = takesTurns ? turnBytes : habit.tripBytes)
      unrolled = std::min(
          unrolled, llvm::Log2_32_Ceil(llvm::divideCeil(most, vectorBytes)));
    if (screens)
      layOutForScreening(fields, profile, slots);
    else if (isOrdered && fields.streams > 1)
      layOutTreeInStreams(fields, profile, slots);
    else if (!profile.writes && inLine > 1 &&
             profile.state.getOrdered().size() > maxFieldsForLines)
      layOutByColumns(fields, slots);
    else
      fields.step = makeLayout(
          {{Vector, slots},
           {Unroll, unrolled},
           {Loop, isOrdered ? leafBits - slots - unrolled
                            : getLoopBits(fields, profile, unrolled)}});
    // Each edge joins a vector's slots, so one takes all that is left.
    if (!isOrdered && !isOneRow && slots != 0)
      fields.edge.resize(fields.step.size(), Loop);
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
    if (!memoryOf.empty() &&
        llvm::X86::parseArchX86(memoryOf) == llvm::X86::CK_None) {
      getOperation().emitError(
          "memory-of must name an x86 processor, such as znver4, not '")
          << memoryOf << "'";
      return signalPassFailure();
    }
    MemoryHabits habits = getMemoryHabits(
        memoryOf.empty() ? getHost().name : memoryOf.getValue());
    if (failed(CpuScheduler(bytes, habits, alignment)
                   .run(getOperation(), schedule)))
      signalPassFailure();
  }
};

} // namespace

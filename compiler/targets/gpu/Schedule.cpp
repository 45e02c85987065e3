#include "compiler/lowering/Relay.h"
#include "compiler/lowering/Scheduling.h"
#include "compiler/targets/gpu/Passes.h"

namespace mlir::tally {
#define GEN_PASS_DEF_GPUSCHEDULE
#include "compiler/targets/gpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using enum Role;

static constexpr unsigned laneBits = 5;
static constexpr unsigned maxWarps = 32;
static constexpr unsigned maxBlocks = 1U << 30;

/// Most blocks have 2^this threads.
static constexpr unsigned blockBits = 8;

/// What a warp reads at least, of a single row.
static constexpr unsigned warpBytes = 4096;
/// What a lane takes at once from words.
static constexpr unsigned wordRunBytes = 8;

/// But for a flat call, one function may hold every stage.
static unsigned limitWarps(unsigned wanted, const SweepProfile &profile) {
  unsigned bytes = profile.rows.isFlat()
                       ? getSharedBytesPerWorker(profile.state)
                       : profile.kernelSharedBytes;
  return std::clamp(llvm::bit_floor(maxSharedBytes / std::max(1U, bytes)), 1U,
                    wanted);
}

static SmallVector<Role> makeTeams(unsigned teams) {
  return makeLayout({{Worker, llvm::Log2_32(teams)}});
}

/// `a - b`, but from 0 to `most`.
static unsigned excess(unsigned a, unsigned b, unsigned most) {
  return std::min(a - std::min(a, b), most);
}

namespace {

/// Schedules one sweep.
class Strategies {
public:
  Strategies(const SweepProfile &profile, Alignment alignment)
      : profile(profile), rows(profile.rows),
        hasVectors(alignment == Alignment::Vector &&
                   rows.getKind() != RowKind::Segments) {}

  ScheduleFields choose() const {
    if (rows.isRagged())
      return forRaggedRows();
    if (profile.hasColumns)
      return forColumns();
    if (rows.getLengthBits() <= leafBits)
      return forShortRows();
    return forLongRows();
  }

private:
  /// Bits of the elements that one 16-byte access moves.
  unsigned getAccessBits(unsigned bytes) const {
    return hasVectors && profile.hasDenseTensor
               ? llvm::Log2_32(runBytes / bytes)
               : 0;
  }

  /// Lanes span a line, and each takes consecutive lines, so that most joins
  /// need no shuffle. Sixteen elements are in flight a thread: more cost
  /// registers and gain nothing.
  static SmallVector<Role> makeTreeLayout(unsigned bits, unsigned access) {
    access = std::min(access, bits);
    unsigned inLine =
        excess(bits, access == 0 ? 3 : access + 1, laneBits - access);
    unsigned rest = bits - access - inLine;
    unsigned unrolled =
        std::min({rest, laneBits - access, std::max(2U, 4 - access)});
    unsigned acrossLines = std::min(rest - unrolled, laneBits - inLine);
    return makeLayout({{Unroll, access},
                       {Lane, inLine},
                       {Unroll, unrolled},
                       {Loop, rest - unrolled - acrossLines},
                       {Lane, acrossLines}});
  }

  /// Keys need no tree, but their steps still hold whole leaves.
  static SmallVector<Role> makeRankedLayout(unsigned access) {
    unsigned loads = access == 0 ? 4 : 2;
    return makeLayout(
        {{Unroll, access},
         {Lane, laneBits},
         {Unroll, loads},
         {Loop, excess(leafBits, access + laneBits + loads, leafBits)}});
  }

  /// What a warp takes at once of a row that is longer.
  ScheduleFields getWarpSteps() const {
    unsigned access = getAccessBits(profile.widestBytes);
    if (profile.state.isOrdered())
      return {profile.state.isKeyed() ? makeRankedLayout(access)
                                      : makeTreeLayout(leafBits, access),
              makeLayout({{Lane, laneBits}, {Unroll, 3}, {Loop, 2}})};
    unsigned loads = access == 0 ? 3 : takesOneLoad() ? 0 : 2;
    // Each access of a warp is contiguous.
    return {
        makeLayout({{Unroll, access}, {Lane, laneBits}, {Unroll, loads}}),
        makeLayout({{Lane, laneBits}, {Unroll, std::min(2U, access + loads)}})};
  }

  bool isLight() const { return profile.cost <= 24; }

  unsigned limitByRecords(unsigned groups) const {
    return limitGroups(groups, profile.state.recordBytes);
  }

  /// With this many rows, none need be cut to fill the GPU.
  bool hasRowsEnough() const {
    return rows.getLengthBits() <= leafBits ||
           rows.getRowBits() > (profile.hasColumns ? 15 : 11);
  }

  /// Writing does best with many short blocks, but a block with a state must do
  /// enough to pay for its join, and fp8 takes long to convert.
  bool takesOneLoad() const {
    return profile.state.fields.empty() && !profile.hasFloat8 &&
           !rows.isRagged() && !hasRowsEnough();
  }

  unsigned getBlocks() const {
    if (hasRowsEnough())
      return 1;
    bool prefersShort = profile.writes && !profile.state.isOrdered();
    return limitByRecords(profile.state.fields.empty() ? maxBlocks
                          : prefersShort               ? 65536
                                                       : 4096);
  }

  /// Where a state has several fields, shuffles cost more than narrow loads.
  static SmallVector<Role> makeLayoutForFields() {
    return makeLayout({{Unroll, 2}, {Lane, 3}, {Unroll, 3}, {Lane, 2}});
  }

  /// Narrow elements that may lie anywhere are picked from aligned words.
  void loadByWords(ScheduleFields &fields) const {
    unsigned access = llvm::Log2_32(wordRunBytes / profile.widestBytes);
    if (!profile.state.isOrdered())
      fields.step =
          makeLayout({{Unroll, access}, {Lane, laneBits}, {Unroll, 3}});
    else if (profile.state.isKeyed())
      fields.step = makeRankedLayout(access);
    else
      fields.step = makeLayoutForFields();
  }

  /// A lane needs many narrow elements to pay for the joins between lanes.
  SmallVector<Role> makeNarrowLayout(unsigned access) const {
    unsigned exchanged = 0;
    for (const Field &field : profile.state.getOrdered())
      exchanged += getByteWidth(field.type);
    bool takesTwoLeaves = access == 4 ? exchanged <= 16 : exchanged > 8;
    if (!takesTwoLeaves)
      return makeTreeLayout(leafBits, access);
    return makeLayout({{Unroll, access},
                       {Lane, laneBits - access},
                       {Unroll, 6 - access},
                       {Lane, access}});
  }

  void chooseStepForOneRow(ScheduleFields &fields) const {
    const StateFields &state = profile.state;
    unsigned access = getAccessBits(profile.widestBytes);
    if (!hasVectors && profile.isContiguous && profile.widestBytes <= 2)
      return loadByWords(fields);
    if (!state.isOrdered()) {
      // Bytes are much work for a load, so a warp makes all of its own at once.
      if (access == 4 && isLight())
        fields.step.push_back(Unroll);
      return;
    }
    if (state.isKeyed())
      return;
    // A light state has registers for more loads, and a heavy one few warps.
    if (access == 2 && (state.fields.size() == 1 || !isLight()))
      std::ranges::replace(fields.step, Loop, Unroll);
    else if (access > 2)
      fields.step = makeNarrowLayout(access);
  }

  /// Short blocks keep to one region of memory, and leave no long last wave.
  /// But the more a state costs to join, the more a block must do.
  unsigned getBlocksForOneRow() const {
    if (profile.state.fields.size() > 1 || !isLight())
      return std::max(4096U, 2048 * profile.widestBytes);
    return profile.widestBytes == 8 && !profile.state.isOrdered() ? 16384
                                                                  : 65536;
  }

  /// Many warps with few accesses each, as if there were no state, and one join
  /// for them all.
  void widenForWriting(ScheduleFields &fields) const {
    bool isWide = profile.widestBytes >= 4;
    fields.workers = limitWarps(isWide ? maxWarps : maxWarps / 2, profile);
    if (isWide)
      fields.step.pop_back();
  }

  void fitToOneRow(ScheduleFields &fields) const {
    const StateFields &state = profile.state;
    // There is one edge, so its code is best kept small.
    unsigned unrolled = fields.finite ? 1 : 2;
    if (state.isOrdered())
      fields.edge = makeLayout(
          {{Lane, laneBits}, {Unroll, unrolled}, {Loop, 5 - unrolled}});
    if (fields.workers == 1 || state.fields.empty())
      return;
    if (!profile.writes) {
      chooseStepForOneRow(fields);
      fields.prefetch = warpBytes;
      fields.grain = warpBytes / profile.widestBytes;
      fields.groups = getBlocksForOneRow();
    } else if (!state.isOrdered() && isLight() &&
               getAccessBits(profile.widestBytes) != 0) {
      widenForWriting(fields);
    } else {
      return;
    }
    fields.relay = true;
    fields.groups = limitGroups(fields.groups, getRelayBytes(state));
  }

  /// A row gets a warp for each leaf, up to a block, and then several blocks.
  ScheduleFields forLongRows() const {
    ScheduleFields fields = getWarpSteps();
    unsigned warps = limitWarps(8, profile);
    fields.workers =
        std::min(warps, 1U << excess(rows.getLengthBits(), leafBits, 3));
    fields.rows = makeTeams(warps / fields.workers);
    fields.groups = getBlocks();
    fields.finite = profile.gainsIfFinite;
    if (profile.state.getOrdered().size() > 1 && !profile.state.isKeyed() &&
        !profile.writes && getAccessBits(profile.widestBytes) > 2)
      fields.step = makeLayoutForFields();
    if (rows.getRowRank() == 0)
      fitToOneRow(fields);
    // These lengths are whole accesses, and edges are no longer rare.
    if (rows.getRowRank() != 0 && getAccessBits(profile.widestBytes) != 0)
      fields.edge = fields.step;
    return fields;
  }

  /// A row is one step, for as few lanes as keep their accesses together.
  ScheduleFields forShortRows() const {
    auto step = makeTreeLayout(rows.getLengthBits(),
                               getAccessBits(profile.kernelWidestBytes));
    return {.step = step,
            .edge = step,
            .grain = 16,
            .rows = makeTeams((1U << blockBits) / countOf(step, Lane))};
  }

  /// Vectors and the low lanes take neighbouring rows. The other lanes of the
  /// block share those rows, if they are long or few lie side by side.
  ScheduleFields forColumns() const {
    bool isSmall = profile.kernelRecordBytes <= 16 && profile.kernelCost <= 24;
    unsigned slotBits = 0;
    if (hasVectors && isSmall)
      slotBits =
          std::min({2U, rows.getColumnBits(),
                    llvm::Log2_32(runBytes / profile.kernelWidestBytes)});
    unsigned rowLanes = excess(rows.getColumnBits(), slotBits, laneBits);
    unsigned length = rows.getLengthBits();
    unsigned lanes = std::max(excess(length, 5, blockBits - rowLanes),
                              std::min(length, laneBits - rowLanes));

    unsigned inLine = std::min(lanes, laneBits);
    auto step = makeColumnLayout(std::min(length, leafBits), inLine,
                                 isSmall && slotBits == 0 ? 4 : 3);
    step.append(lanes - inLine, Lane);
    // Wide bundles have many states to merge, so they make few blocks.
    unsigned blocks =
        slotBits + rowLanes > 5 ? std::min(getBlocks(), 1024U) : getBlocks();
    return {.step = step,
            .edge = step,
            .groups = blocks,
            .rows = makeLayout({{Vector, slotBits},
                                {Lane, rowLanes},
                                {Worker, blockBits - rowLanes - lanes}})};
  }

  /// A warp has a member's window to itself, so it keeps more loads in flight
  /// if the kernel leaves it the registers. Two leaves halve the cost of the
  /// stack.
  void lengthenForMembers(SmallVector<Role> &step) const {
    bool hasRegisters =
        profile.cost <= 32 && profile.inputs == 1 && profile.widestBytes == 4;
    if (!profile.state.isOrdered()) {
      step.append(hasRegisters ? 1 : 0, Unroll);
      return;
    }
    if (hasRegisters && hasVectors)
      std::ranges::replace(step, Loop, Unroll);
    step.push_back(Loop);
  }

  /// Windows differ in their work, so blocks are small.
  ScheduleFields forRaggedRows() const {
    ScheduleFields fields = getWarpSteps();
    fields.rows = makeTeams(limitWarps(4, profile));
    fields.groups = limitByRecords(4096);
    fields.grain = 4096;
    fields.finite = profile.gainsIfFinite;
    if (rows.isList()) {
      fields.weight = 512;
      lengthenForMembers(fields.step);
      return fields;
    }
    fields.rows = makeTeams(limitWarps(2, profile));
    fields.groups = limitByRecords(8192);
    fields.weight = 32;
    fields.tiers = {makeLayout({{Unroll, 3}}),
                    makeLayout({{Lane, 2}, {Unroll, 3}}),
                    makeLayout({{Lane, laneBits}, {Unroll, 3}})};
    return fields;
  }

  const SweepProfile &profile;
  RowsAttr rows;
  bool hasVectors;
};

class GpuScheduler : public Scheduler {
public:
  explicit GpuScheduler(Alignment alignment) : alignment(alignment) {}

private:
  ScheduleAttr scheduleSweep(MLIRContext *context,
                             const SweepProfile &profile) override {
    return Strategies(profile, alignment).choose().get(context);
  }

  /// A merge is all latency, so it loads as much at once as registers allow.
  /// The more rows there are, the fewer states each has.
  ScheduleAttr scheduleMerge(MLIRContext *context,
                             const SweepProfile &profile) override {
    RowsAttr rows = profile.rows;
    unsigned bytes = profile.state.recordBytes;
    if (rows.getRowBits() > 11) {
      auto layout = makeLayout({{Lane, 3}, {Unroll, 2}});
      return ScheduleFields{
          .step = layout, .edge = layout, .rows = makeTeams(32)}
          .get(context);
    }
    bool hasManyStates =
        !rows.isRagged() && profile.writes && !profile.state.isOrdered();
    auto layout = makeLayout(
        {{Lane, laneBits}, {Unroll, hasManyStates && bytes <= 4 ? 4 : 2}});
    ScheduleFields fields{layout, layout};
    bool hasManyRows = rows.getRowBits() > 6;
    if (rows.isRagged() || (hasManyRows && !profile.hasColumns))
      fields.rows = makeTeams(limitWarps(8, profile));
    else
      fields.workers = limitWarps(hasManyRows   ? 4
                                  : bytes <= 32 ? maxWarps
                                                : 8,
                                  profile);
    return fields.get(context);
  }

  LogicalResult verify(Operation *op, ScheduleAttr schedule,
                       const SweepProfile &profile) override {
    GroupShape shape(schedule);
    bool needsWarp = profile.rows.getRowRank() == 0 ||
                     profile.rows.isRagged() || shape.teamWorkers > 1;
    if (needsWarp && shape.getLanes() != 1U << laneBits)
      return op->emitOpError("needs ")
             << laneBits << " lane bits on a GPU, but has " << schedule;
    unsigned warps = shape.getThreads() >> laneBits;
    if (warps == 0)
      return op->emitOpError("needs a whole warp on a GPU, but has ")
             << schedule;
    if (warps > maxWarps || schedule.getGroups() > maxBlocks)
      return op->emitOpError("can have at most ")
             << maxWarps << " workers and " << maxBlocks
             << " groups on a GPU, but has " << schedule;
    return success();
  }

  Alignment alignment;
};

struct GpuSchedulePass : mlir::tally::impl::GpuScheduleBase<GpuSchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(GpuScheduler(alignment).run(getOperation(), schedule)))
      signalPassFailure();
  }
};

} // namespace

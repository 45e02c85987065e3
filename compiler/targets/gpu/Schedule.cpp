#include "compiler/lowering/GroupShape.h"
#include "compiler/targets/gpu/Passes.h"
#include "compiler/targets/gpu/Strategy.h"

namespace mlir::tally {
#define GEN_PASS_DEF_GPUSCHEDULE
#include "compiler/targets/gpu/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using namespace mlir::tally::gpu_schedule;
using enum Role;

namespace {

/// Schedules one sweep.
class Strategies : public Strategy {
public:
  using Strategy::Strategy;

  ScheduleFields choose() const {
    if (rows.isRagged())
      return forRaggedRows();
    if (profile.hasColumns)
      return scheduleColumns(*this);
    if (rows.getLengthBits() <= leafBits)
      return forShortRows();
    return forLongRows();
  }

private:
  /// What a warp takes at once of a row that is longer.
  ScheduleFields getWarpSteps() const {
    unsigned access = getAccessBits(profile.widestBytes);
    if (profile.state.isOrdered())
      return {profile.state.isKeyed()
                  ? makeRankedLayout(access, access == 0 ? 4 : 2)
                  : makeTreeLayout(leafBits, access),
              makeLayout({{Lane, laneBits}, {Unroll, 3}, {Loop, 2}})};
    unsigned loads = access == 0 ? 3 : takesOneLoad() ? 0 : 2;
    // Each access of a warp is contiguous.
    return {
        makeLayout({{Unroll, access}, {Lane, laneBits}, {Unroll, loads}}),
        makeLayout({{Lane, laneBits}, {Unroll, std::min(2U, access + loads)}})};
  }

  /// Writing does best with many short blocks, but a block with a state must do
  /// enough to pay for its join, and fp8 takes long to convert.
  bool takesOneLoad() const {
    return profile.state.fields.empty() && !profile.hasFloat8 &&
           !rows.isRagged() && !hasRowsEnough();
  }

  /// A row gets a warp for each leaf, up to a block, and then several blocks.
  ScheduleFields forLongRows() const {
    ScheduleFields fields = getWarpSteps();
    unsigned warps = limitWarps(8, profile);
    fields.workers =
        std::min(warps, 1U << excess(rows.getLengthBits(), leafBits, 3));
    fields.rows = makeTeams(warps / fields.workers);
    fields.groups = getBlocks();
    fields.finite = profile.gainsIfFinite();
    if (profile.state.getOrdered().size() > 1 && !profile.state.isKeyed() &&
        !profile.writes && getAccessBits(profile.widestBytes) > 2)
      fields.step = makeLayoutForFields();
    if (rows.getRowRank() == 0)
      fitToOneRow(*this, fields);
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

  /// A warp has a member's window to itself, so it keeps more loads in flight
  /// if the kernel leaves it the registers. Otherwise two leaves halve the cost
  /// of the stack.
  void lengthenForMembers(SmallVector<Role> &step) const {
    bool hasRegisters =
        profile.cost <= 32 && profile.inputs == 1 && profile.widestBytes == 4;
    if (!profile.state.isOrdered()) {
      step.append(hasRegisters ? 1 : 0, Unroll);
      return;
    }
    if (hasRegisters && hasVectors)
      std::ranges::replace(step, Loop, Unroll);
    else
      step.push_back(Loop);
  }

  /// Windows differ in their work, so blocks are small.
  ScheduleFields forRaggedRows() const {
    ScheduleFields fields = getWarpSteps();
    fields.rows = makeTeams(limitWarps(2, profile));
    fields.groups = limitByRecords(4096);
    fields.grain = 4096;
    fields.finite = profile.gainsIfFinite();
    if (rows.isList()) {
      fields.groups = limitByRecords(8192);
      fields.grain = 2048;
      fields.weight = 512;
      lengthenForMembers(fields.step);
      return fields;
    }
    fields.weight = 8;
    fields.tiers = {makeLayout({{Unroll, 3}}),
                    makeLayout({{Lane, 2}, {Unroll, 3}}),
                    makeLayout({{Lane, laneBits}, {Unroll, 3}})};
    return fields;
  }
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
    // A merge of segments has one stack for a warp's rows, and one for a
    // block's.
    if (rows.getKind() == RowKind::Segments)
      fields.rows = makeTeams(std::max(1U, limitWarps(16, profile) / 2));
    else if (rows.isList() || (hasManyRows && !profile.hasColumns))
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

#include "compiler/lowering/VerifySchedules.h"
#include "compiler/lowering/Joins.h"
#include "compiler/lowering/Plans.h"
#include "compiler/lowering/Stages.h"

using namespace mlir;
using namespace mlir::tally;

static LogicalResult verifyShape(Operation *op, ScheduleAttr schedule,
                                 RowsAttr rows) {
  GroupShape shape(schedule);
  bool bundlesRows = shape.rowSlots * shape.rowLanes > 1;
  if (shape.teamWorkers > shape.elementLanes)
    return op->emitOpError("has ")
           << shape.teamWorkers << " workers, but only " << shape.elementLanes
           << " lanes to join them";
  if (shape.teamWorkers > 1 && (bundlesRows || rows.isRagged()))
    return op->emitOpError("can have only one worker for a row, if rows share "
                           "its lanes or differ in length");
  if (rows.isRagged() ? bundlesRows
                      : rows.getRowRank() == 0 && !schedule.getRows().empty())
    return op->emitOpError("lays out the bits of rows in a way that ")
           << rows << " does not allow";
  if (!schedule.getTiers().empty() && rows.getKind() != RowKind::Segments)
    return op->emitOpError("can have tiers only for segments");
  return success();
}

static LogicalResult verifyMerge(MergeOp merge, RowsAttr rows) {
  ScheduleAttr schedule = merge.getScheduleAttr();
  GroupShape shape(schedule);
  if (schedule.getGroups() != 1)
    return merge.emitOpError("runs as one group, not ") << schedule.getGroups();
  if (shape.rowSlots > 1 || countOf(schedule.getEdge(), Role::Vector) > 1)
    return merge.emitOpError("cannot take states in vectors");
  if (rows.isRagged() && shape.teams > shape.elementLanes)
    return merge.emitOpError("has more workers than lanes to join them");
  return verifyShape(merge, schedule, rows);
}

/// The teams of a tier share a worker but leave its loops at different times,
/// so they cannot exchange in one.
static LogicalResult verifyTier(SweepOp sweep, ArrayRef<Role> tier) {
  if (1U << tier.size() > getLeastSpan(sweep.getScheduleAttr()))
    return sweep.emitOpError("has a tier that is larger than a window");
  bool hasExchanged = false;
  for (unsigned bit : getTreeOrder(tier.size())) {
    if (tier[bit] == Role::Loop && hasExchanged)
      return sweep.emitOpError("has a tier that joins lanes inside a loop");
    hasExchanged |= tier[bit] == Role::Lane;
  }
  return success();
}

static bool dealAlike(ScheduleAttr a, ScheduleAttr b) {
  return GroupShape(a) == GroupShape(b) && a.getTiers() == b.getTiers();
}

static LogicalResult verifySweep(SweepOp sweep, RowsAttr rows,
                                 ScheduleAttr first, bool takesWholeRows) {
  ScheduleAttr schedule = sweep.getScheduleAttr();
  size_t edgeBits = schedule.getEdge().size();
  bool isOneStep = takesWholeRows && takesOneStep(schedule, rows);
  if (StateFields(sweep).isOrdered() && edgeBits < leafBits && !isOneStep)
    return sweep.emitOpError(
               "joins in an order that matters, so its layouts need "
               "a whole leaf of ")
           << leafBits << " bits, but the edge has " << edgeBits;
  if (rows.isRagged() && !dealAlike(schedule, first))
    return sweep.emitOpError(
        "must have the lanes, workers and tiers of the first sweep");
  for (LayoutAttr tier : schedule.getTiers())
    if (failed(verifyTier(sweep, tier.getRoles())))
      return failure();
  return verifyShape(sweep, schedule, rows);
}

LogicalResult mlir::tally::verifySchedules(KernelOp kernel) {
  RowsAttr rows = kernel.getRowsOrFlat();
  SmallVector<Stage> stages = getStages(kernel);
  for (Stage stage : stages)
    if (failed(verifySweep(stage.sweep, rows, stages.front().getSchedule(),
                           takesWholeRows(kernel))) ||
        (stage.merge && failed(verifyMerge(stage.merge, rows))))
      return failure();
  return success();
}

// What the lowerings of grids and of ragged rows share.

#ifndef TALLY_COMPILER_LOWERING_STAGES_H
#define TALLY_COMPILER_LOWERING_STAGES_H

#include "compiler/lowering/Team.h"

namespace mlir::tally {

/// A sweep, and its merge if it has a state.
struct Stage {
  ScheduleAttr getSchedule() const { return SweepOp(sweep).getScheduleAttr(); }

  SweepOp sweep;
  MergeOp merge;
  /// Tells its functions from those of other stages.
  std::string suffix;
  bool isLast;
};
SmallVector<Stage> getStages(KernelOp kernel);

/// Whether the schedules give each row of a grid to one team, for all stages.
bool takesWholeRows(KernelOp kernel);

/// Whether such a team takes its row in a single step, laid out as the edge.
bool takesOneStep(ScheduleAttr schedule, RowsAttr rows);

/// Whether there are scalar results, and no last merge to write them.
bool needsEpilogue(KernelOp kernel);

/// Takes the current row through `stages`, with `reduce` for each, and writes
/// its scalar results. Stages before them have set their scalars.
void finishRow(GroupFunction &function, Team &team, ArrayRef<Stage> stages,
               function_ref<Values(const Stage &)> reduce);

/// Hands a stage's state, which the leader has, to what comes after it.
void passOn(GroupFunction &function, Team &team, const Stage &stage,
            ValueRange state);

/// For the leader, once a stage's state is merged: keeps it for later launches,
/// or writes the scalar results if there are none.
void keepMerged(GroupFunction &function, const Stage &stage, ValueRange state);

/// These add the functions and plans of a kernel to its program.
void lowerGrid(const Lowering &lowering);
void lowerRagged(const Lowering &lowering);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_STAGES_H

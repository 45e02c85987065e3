#include "compiler/lowering/Stages.h"

using namespace mlir;
using namespace mlir::tally;

SmallVector<Stage> mlir::tally::getStages(KernelOp kernel) {
  auto sweeps = llvm::to_vector(kernel.getOps<SweepOp>());
  SmallVector<Stage> stages;
  for (auto [number, sweep] : llvm::enumerate(sweeps)) {
    Value partial = sweep.getPartial();
    stages.push_back(
        {sweep, partial ? cast<MergeOp>(*partial.user_begin()) : MergeOp(),
         sweeps.size() > 1 ? std::to_string(number) : "",
         sweep == sweeps.back()});
  }
  return stages;
}

bool mlir::tally::takesWholeRows(KernelOp kernel) {
  RowsAttr rows = kernel.getRowsOrFlat();
  SmallVector<Stage> stages = getStages(kernel);
  return !rows.isRagged() && rows.getRowRank() != 0 && !stages.empty() &&
         llvm::all_of(stages, [&](const Stage &stage) {
           return stage.getSchedule().getGroups() == 1 &&
                  GroupShape(stage.getSchedule()) ==
                      GroupShape(stages.front().getSchedule());
         });
}

bool mlir::tally::takesOneStep(ScheduleAttr schedule, RowsAttr rows) {
  return schedule.getWorkers() == 1 &&
         rows.getLengthBits() <= schedule.getEdge().size();
}

bool mlir::tally::needsEpilogue(KernelOp kernel) {
  SmallVector<Stage> stages = getStages(kernel);
  return (stages.empty() || !stages.back().merge) &&
         !llvm::all_of(kernel.getBody()->getTerminator()->getOperandTypes(),
                       isRowType);
}

void mlir::tally::passOn(GroupFunction &function, Team &team,
                         const Stage &stage, ValueRange state) {
  if (MergeOp merge = stage.merge)
    function.setScalars(merge.getState(),
                        stage.isLast ? Values(state) : team.share(state));
}

void mlir::tally::finishRow(GroupFunction &function, Team &team,
                            ArrayRef<Stage> stages,
                            function_ref<Values(const Stage &)> reduce) {
  for (const Stage &stage : stages)
    passOn(function, team, stage, reduce(stage));
  // A result may lie over an argument that another thread has yet to read.
  if (needsEpilogue(function.getKernel()))
    team.synchronize();
  team.whenLeader([&] { function.storeScalarResults(); });
}

void mlir::tally::keepMerged(GroupFunction &function, const Stage &stage,
                             ValueRange state) {
  MergeOp merge = stage.merge;
  if (stage.isLast) {
    function.setScalars(merge.getState(), state);
    return function.storeScalarResults();
  }
  Value address = function.getMergedAddress(merge);
  storeEach(function.b, function.getRecords(StateFields(stage.sweep), address),
            function.b.word(0), state);
}

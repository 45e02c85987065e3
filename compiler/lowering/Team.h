#ifndef TALLY_COMPILER_LOWERING_TEAM_H
#define TALLY_COMPILER_LOWERING_TEAM_H

#include "compiler/lowering/GroupFunction.h"
#include "compiler/lowering/Step.h"

namespace mlir::tally {

/// Emits the work of the threads that share a row, or a range of one. Each
/// state that it gives is right only in the first of them, the leader.
class Team {
public:
  /// All the lanes and workers that the function has for a row.
  explicit Team(GroupFunction &function)
      : Team(function, function.getShape().elementLanes) {}
  /// Fewer lanes: a worker is then several teams.
  Team(GroupFunction &function, unsigned lanes);

  /// Reduces an aligned subtree: those elements from `begin` that lie before
  /// `count`, with `span` of them for each worker.
  Values reduceRange(const Source &source, ScheduleAttr schedule, Value begin,
                     Value span, Value count);
  /// Reduces `count` elements, maybe none, which fit in one step.
  Values reduceStep(Source source, ArrayRef<Role> layout, Value count);

  /// Gives every thread of the team the leader's state.
  Values share(ValueRange state);
  void whenLeader(function_ref<void()> body);
  /// Waits for the team's other threads.
  void synchronize();

private:
  SplitState emitWorker(const Source &source, ScheduleAttr schedule,
                        Value begin, Value end);
  Arrays allocateStack(const StateFields &state);
  Values joinLanes(const Source &source, SplitState state, unsigned count);
  Values joinWorkers(const Source &source, ValueRange state, Value spans);

  GroupFunction &function;
  CodeBuilder &b;
  GroupShape shape;
  unsigned lanes;
  /// Within the team.
  Value worker, isFirstLane;
};

/// Bytes of `tally.shared` memory that each worker needs for a state, at most.
unsigned getSharedBytesPerWorker(const StateFields &state);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_TEAM_H

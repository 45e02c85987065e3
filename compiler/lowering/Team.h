#ifndef TALLY_COMPILER_LOWERING_TEAM_H
#define TALLY_COMPILER_LOWERING_TEAM_H

#include "compiler/lowering/GroupFunction.h"
#include "compiler/lowering/Step.h"

namespace mlir::tally {

/// States that lie side by side in the threads of a team. All hold unordered
/// fields. Every `spacing`-th below `end` holds ordered ones; both are i32.
struct ThreadStates {
  Values fields;
  Value spacing, end;
};

/// Emits the work of the threads that share a row, or a range of one. Each
/// state that it gives is right only in the first of them, the leader.
class Team {
public:
  /// All the lanes and workers that the function has for a row.
  explicit Team(GroupFunction &function)
      : Team(function, function.getShape().elementLanes) {}
  /// Fewer lanes: a worker is then several teams.
  Team(GroupFunction &function, unsigned lanes)
      : Team(function, function.getShape(), lanes) {}
  /// All the workers of a group, even if elsewhere each is a team.
  static Team ofGroup(GroupFunction &function) {
    GroupShape shape = function.getShape().asOneTeam();
    return {function, shape, shape.elementLanes};
  }

  unsigned getWorkers() const { return shape.teamWorkers; }

  /// Reduces an aligned subtree: those elements from `begin` that lie before
  /// `count`, with `span` of them for each worker.
  Values reduceRange(const Source &source, ScheduleAttr schedule, Value begin,
                     Value span, Value count);
  /// The two halves of that, for a team of several workers. `spans` is how
  /// many the row has from `begin` on.
  ThreadStates reduceSpans(const Source &source, ScheduleAttr schedule,
                           Value begin, Value span, Value count, Value spans);
  Values joinThreads(const Source &source, ThreadStates states);
  /// Reduces `count` elements, maybe none, which fit in one step.
  Values reduceStep(Source source, ArrayRef<Role> layout, Value count);

  /// Asks for the start of the spans that `reduceSpans` will take.
  void prefetchSpans(ArrayRef<Array> inputs, ScheduleAttr schedule, Value begin,
                     Value span, Value count);
  /// Its number within the team, as an i32.
  Value getThread();
  /// Gives every thread of the team the leader's state.
  Values share(ValueRange state);
  void whenLeader(function_ref<void()> body);
  /// Waits for the team's other threads.
  void synchronize();

private:
  Team(GroupFunction &function, GroupShape shape, unsigned lanes);

  /// Whether a worker has one row, and can branch on what its lanes find there.
  bool actsAsOne() const;
  Values emitPeeledWorker(const Source &source, ScheduleAttr schedule,
                          Value begin, Value span, Value count);
  /// The worker stops at `end`, and the row at `count`.
  Values emitWorker(const Source &source, ScheduleAttr schedule, Value begin,
                    Value end, Value count);
  Values emitNextStep(Source source, ScheduleAttr schedule, Value start,
                      Value end, Value count);
  void prefetch(ArrayRef<Array> inputs, ScheduleAttr schedule, Value start,
                Value end, Value isWanted = {});
  Arrays allocateStack(const StateFields &state);
  Values joinLanes(const Source &source, SplitState state);
  Values joinAtDistance(const Source &source, const ThreadStates &states,
                        ValueRange fields, Value distance);
  Values joinThreadsInLoop(const Source &source, const ThreadStates &states);
  Values joinThreadsUnrolled(const Source &source, const ThreadStates &states);
  Values passToLanes(const StateFields &state, ValueRange fields);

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

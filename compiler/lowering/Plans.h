#ifndef TALLY_COMPILER_LOWERING_PLANS_H
#define TALLY_COMPILER_LOWERING_PLANS_H

#include "compiler/lowering/GroupFunction.h"

#include <map>

namespace mlir::tally {

/// Adds a plan to a program.
class PlanBuilder {
public:
  PlanBuilder(ProgramOp program, PlanKind kind);

  Value query(Fact fact, unsigned position = 0);
  /// The address of the next `bytes` of scratch memory.
  Value allocate(Value bytes);
  /// Runs `body`, whose scratch memory later launches may use again.
  void withTemporaries(function_ref<void()> body);
  /// The plan suits only calls in which `a` is at most `b`.
  void requireAtMost(Value a, Value limit);

  Value ceilDiv(Value a, Value divisor);
  Value ceilDiv(Value a, int64_t divisor) {
    return ceilDiv(a, b.word(divisor));
  }
  /// What each of `workers` takes of `count` elements or states: a power of
  /// two, so that it is a subtree, and at least `least`.
  Value getSpan(Value count, Value workers, unsigned least);

  using Words = std::map<Query::first_type, Value>;
  /// What `words` leaves out is a fact of the call.
  void launch(const Entry &entry, Value groups, const Words &words = {});

  void finish();

  CodeBuilder b;

private:
  std::map<std::pair<Fact, unsigned>, Value> facts;
  Value guard, usedBytes, scratchBytes;
};

/// The fewest elements that a worker should take.
unsigned getLeastSpan(ScheduleAttr schedule);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_PLANS_H

#ifndef TALLY_COMPILER_LOWERING_BODIES_H
#define TALLY_COMPILER_LOWERING_BODIES_H

#include "compiler/lowering/Function.h"

namespace mlir::tally {

/// A state, with the fields that follow the tree apart from the others.
struct SplitState {
  Values ordered;
  Values unordered;
};

SplitState split(const StateFields &state, ValueRange values);
Values unsplit(const StateFields &state, const SplitState &parts);

/// What a thread holds before it has seen an element: identities, and zeros for
/// the ordered fields, which have none.
Values getEmptyState(CodeBuilder &b, const StateFields &state,
                     unsigned slots = 1);

/// Copies scalar ops so that they apply to every slot of a vector.
class BodyCopier {
public:
  BodyCopier(FunctionBuilder &function, Region &body, unsigned slots)
      : function(function), body(body), slots(slots) {}

  void set(Value original, Value copy) { copies.map(original, copy); }
  /// Null for what depends on an argument that was not set.
  Value get(Value original);
  /// Copies an op, unless its result was set.
  void copy(Operation &op);

  ValueRange getYielded() {
    return body.front().getTerminator()->getOperands();
  }

private:
  FunctionBuilder &function;
  Region &body;
  unsigned slots;
  IRMapping copies;
};

/// Copies the part of a sweep's combiner that joins the ordered fields, which
/// may be vectors, and encoded. `ascending` promises that every element of
/// `lhs` comes before every element of `rhs`.
Values emitOrderedJoin(FunctionBuilder &function, SweepOp sweep,
                       const StateFields &state, ValueRange lhs, ValueRange rhs,
                       bool ascending = false);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_BODIES_H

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

/// Copies a sweep's element body, for the elements in the slots of `inputs`.
/// `offsets` count from `stepStart`, the number of the step's first element.
/// Gives the outputs, then the encoded state.
Values emitElement(FunctionBuilder &function, SweepOp sweep,
                   const StateFields &state, ValueRange inputs, Value stepStart,
                   Value offsets);

/// Copies the part of a sweep's combiner that joins the ordered fields, which
/// may be vectors, and encoded. `ascending` promises that every element of
/// `lhs` comes before every element of `rhs`.
Values emitOrderedJoin(FunctionBuilder &function, SweepOp sweep,
                       const StateFields &state, ValueRange lhs, ValueRange rhs,
                       bool ascending = false);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_BODIES_H

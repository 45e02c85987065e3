#ifndef TALLY_COMPILER_LOWERING_WITNESS_H
#define TALLY_COMPILER_LOWERING_WITNESS_H

#include "compiler/lowering/StateFields.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::tally {

/// Finds out whether the values that a step assumed to be finite were so. If a
/// sum in the state has such a value as a term, the sum shows it at no cost.
/// The others go into a trace of their own, which is finite only if they are.
class Witness {
public:
  Witness(CodeBuilder &b, SweepOp sweep, const StateFields &state)
      : b(b), sweep(sweep), ordered(state.getOrdered()) {}

  /// The trace of no values.
  Value start(unsigned slots);
  /// `assumed` are one element's, and `terms` are its ordered fields.
  Value add(Value trace, ArrayRef<Value> assumed, ValueRange terms);
  /// `joined` are the ordered fields of the step. Gives an i1 for this lane.
  Value sawFault(Value trace, ValueRange joined);

private:
  /// Whether a sum will show it if the value is not finite.
  bool entrustToSum(Value assumed, ValueRange terms);

  CodeBuilder &b;
  SweepOp sweep;
  SmallVector<Field> ordered;
  /// Places among them.
  SetVector<size_t> sums;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_WITNESS_H

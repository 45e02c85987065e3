#ifndef TALLY_COMPILER_LOWERING_STEP_H
#define TALLY_COMPILER_LOWERING_STEP_H

#include "compiler/lowering/Bodies.h"

namespace mlir::tally {

/// What steps go over: the elements of a row, or states that are merged.
struct Source {
  static Source ofRow(SweepOp sweep, Arrays inputs, Arrays outputs,
                      Value first) {
    return {sweep, StateFields(sweep), std::move(inputs), std::move(outputs),
            first};
  }
  static Source ofStates(SweepOp sweep, Arrays fields) {
    return {sweep, StateFields(sweep).forMerging(), std::move(fields), {}, {}};
  }
  bool isRow() const { return first != nullptr; }

  SweepOp sweep;
  StateFields state;
  Arrays inputs;
  Arrays outputs;
  /// The number within the row of the arrays' element 0.
  Value first;
};

/// Emits one step: the 2^layout.size() elements from `start`, or with `end`,
/// those of them that lie before it, which must be at least one.
///
/// The ordered fields come back joined, in lane 0. The unordered ones come back
/// joined within each lane only.
SplitState emitStep(FunctionBuilder &function, const Source &source,
                    ArrayRef<Role> layout, Value start, Value end = {});

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_STEP_H

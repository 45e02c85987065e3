#ifndef TALLY_COMPILER_LOWERING_SOURCE_H
#define TALLY_COMPILER_LOWERING_SOURCE_H

#include "compiler/lowering/Array.h"
#include "compiler/lowering/StateFields.h"

namespace mlir::tally {

/// What steps go over: the elements of a row, or states that are merged.
struct Source {
  static Source ofRow(SweepOp sweep, Arrays inputs, Arrays outputs,
                      Value first) {
    return {sweep, StateFields(sweep), std::move(inputs), std::move(outputs),
            first};
  }
  static Source ofStates(SweepOp sweep, const StateFields &state,
                         Arrays fields) {
    return {sweep, state.forMerging(), std::move(fields), {}, {}};
  }
  static Source ofStates(SweepOp sweep, Arrays fields) {
    return ofStates(sweep, StateFields(sweep), std::move(fields));
  }
  bool isRow() const { return first != nullptr; }

  SweepOp sweep;
  StateFields state;
  Arrays inputs;
  Arrays outputs;
  /// The number within the row of the arrays' element 0.
  Value first;

  /// For `tally.member` and `tally.member_start`. Null stands for 0.
  Value member = {};
  Value memberStart = {};
  /// As in KernelOp::getStorageTypes. None for the kernel's own types.
  SmallVector<Type> storage = {};
  /// A power of two that divides the number of elements.
  unsigned granule = 1;
  bool mayBeEmpty = false;
  /// Whether it is a short segment, which one small step takes.
  bool isTier = false;
  /// Whether part steps are common and must be fast too: the call has many
  /// rows, or its edge is narrower than its step.
  bool endsOften = false;
  /// Whether tests for NaN and Inf are taken to find neither.
  bool assumesFinite = false;
  /// Whether whole steps keep far enough from the ends for Array::loadByWords.
  bool mayLoadWords = false;
  /// As `canPeel` says.
  bool mayPeel = false;
  /// If set, this value of the element body is the state's only field.
  Value screened = {};
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_SOURCE_H

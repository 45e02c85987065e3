#ifndef TALLY_COMPILER_LINALG_AXES_H
#define TALLY_COMPILER_LINALG_AXES_H

#include "runtime/Executable.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tally {

using ::tally::IterationSpace;

/// One iteration space for a whole function, so that each of its tensors is one
/// value at each point. Loops and dimensions of extent 1 run along no axis.
struct FunctionAxes {
  bool isRowAxis(int64_t axis) const { return axis >= int64_t{space.rowRank}; }

  /// Lacks the passed extents, and their operands.
  IterationSpace space;
  /// The axis of each loop of a nest, unless its results are the same
  /// everywhere. Also the one axis of a `tensor.dim` that is not in `sizes`.
  DenseMap<Operation *, SmallVector<int64_t>> ofOp;
  /// The value of each `tensor.dim` that is static.
  DenseMap<Operation *, int64_t> sizes;
  /// For a nest that reduces more than one element: those axes, in its order.
  DenseMap<Operation *, SmallVector<int64_t>> reducedBy;
};

/// Refuses a function that has no such space, or an op that is not understood.
FailureOr<FunctionAxes> findAxes(func::FuncOp function);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_AXES_H

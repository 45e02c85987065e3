// All that the conversion knows of the linalg and tensor dialects, whose
// headers are too slow to include twice.

#ifndef TALLY_COMPILER_LINALG_UPSTREAM_H
#define TALLY_COMPILER_LINALG_UPSTREAM_H

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/Operation.h"

namespace mlir::tally {

enum class SourceKind : uint8_t {
  Nest,    ///< `generic`, `map`, `reduce`, or a named op that does not reduce.
  Index,   ///< `linalg.index`.
  Empty,   ///< `tensor.empty`.
  Dim,     ///< `tensor.dim`.
  Cast,    ///< `tensor.cast`.
  Reshape, ///< `tensor.collapse_shape` or `expand_shape`.
  Extract, ///< `tensor.extract`.
  Assert,  ///< `cf.assert`.
  Other,
};

SourceKind classify(Operation *op);

/// Loops around a body, which has an argument for each operand of the op.
struct LoopNest {
  explicit LoopNest(Operation *op);

  Value getInit(unsigned result) const {
    return op->getOperand(inputCount + result);
  }
  Value getAccumulator(unsigned result) const {
    return body->getArgument(inputCount + result);
  }
  Value getYielded(unsigned result) const {
    return body->getTerminator()->getOperand(result);
  }

  Operation *op;
  Block *body;
  unsigned inputCount;
  /// For each operand.
  SmallVector<AffineMap> maps;
  /// For each loop.
  SmallVector<bool> isReduction;
};

/// The loop that a `linalg.index` counts.
unsigned getIndexedLoop(Operation *index);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_UPSTREAM_H

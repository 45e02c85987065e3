#ifndef TALLY_COMPILER_TARGETS_TILE_POPLAR_SCALARIZE_H
#define TALLY_COMPILER_TARGETS_TILE_POPLAR_SCALARIZE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tally::poplar {

/// A copy of `function` with one scalar for each slot of a vector, with integer
/// arithmetic folded, and without dead ops.
OwningOpRef<func::FuncOp> scalarize(func::FuncOp function);

} // namespace mlir::tally::poplar

#endif // TALLY_COMPILER_TARGETS_TILE_POPLAR_SCALARIZE_H

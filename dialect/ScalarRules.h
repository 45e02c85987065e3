#ifndef TALLY_DIALECT_SCALARRULES_H
#define TALLY_DIALECT_SCALARRULES_H

#include "mlir/IR/Operation.h"

namespace mlir::tally {

/// Checks that `op` is scalar arithmetic with the same result on every target.
LogicalResult verifyScalarOp(Operation *op);

} // namespace mlir::tally

#endif // TALLY_DIALECT_SCALARRULES_H

#ifndef TALLY_COMPILER_LINALG_SCALARS_H
#define TALLY_COMPILER_LINALG_SCALARS_H

#include "mlir/IR/Builders.h"

namespace mlir::tally {

/// The type in which a kernel holds this one, or an element of it.
Type getKernelType(Type type);

/// Builds what `op` computes, or would on these operands, from ops that a
/// kernel allows. Where `op` leaves a value open, picks the dialect's.
FailureOr<Value> convertScalarOp(ImplicitLocOpBuilder &b, Operation *op,
                                 ValueRange operands);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_SCALARS_H

// Statistics that stay accurate over the whole range of their type. `x` is a
// row in the accumulator's type, which was widened from `element`.

#ifndef TALLY_COMPILER_LIBRARY_STATISTICS_H
#define TALLY_COMPILER_LIBRARY_STATISTICS_H

#include "compiler/builder/KernelBuilder.h"

namespace mlir::tally {

/// The sum of `x` over `count`; finite if all of `x` is.
Expr computeMean(Expr x, Expr count, DType element);

/// The square root of the sum of squares, without overflow or underflow.
Expr computeNorm(Expr x, DType element);

/// The mean squared distance from the mean.
Expr computeVariance(Expr x);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LIBRARY_STATISTICS_H

// Statistics that stay accurate over the whole range of their type. `x` is a
// row in the accumulator's type, which was widened from `element`.

#ifndef TALLY_COMPILER_LIBRARY_STATISTICS_H
#define TALLY_COMPILER_LIBRARY_STATISTICS_H

#include "tally/KernelBuilder.h"

namespace tally::library {

/// The sum of `x` over `count`; finite if all of `x` is.
Expr computeMean(const Expr &x, const Expr &count, DType element);

/// The square root of the sum of squares, without overflow or underflow.
Expr computeNorm(const Expr &x, DType element);

/// The mean squared distance from the mean.
Expr computeVariance(const Expr &x);

} // namespace tally::library

#endif // TALLY_COMPILER_LIBRARY_STATISTICS_H

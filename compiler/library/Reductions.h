// What the ready reductions of the builder share with the library's kernels.

#ifndef TALLY_COMPILER_LIBRARY_REDUCTIONS_H
#define TALLY_COMPILER_LIBRARY_REDUCTIONS_H

#include "tally/KernelBuilder.h"

namespace tally::library {

/// f32 for floats of 32 bits or fewer, else f64.
DType getDefaultAccumulator(DType element);

/// The type of a sum or a product.
DType getTotalType(DType element, DType accumulator);

// On bools, a sum is `or` and a product `and`.
Expr plus(const Expr &a, const Expr &b);
Expr times(const Expr &a, const Expr &b);

// The ends of a type: infinite, if it has infinities.
Scalar getTop(DType dtype);
Scalar getBottom(DType dtype);

/// Of a row in the accumulator's type. NaN unless it has more than `ddof`
/// elements, and at least one.
Expr getVariance(const Expr &x, const Expr &ddof);

} // namespace tally::library

#endif // TALLY_COMPILER_LIBRARY_REDUCTIONS_H

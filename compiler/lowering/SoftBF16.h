#ifndef TALLY_COMPILER_LOWERING_SOFTBF16_H
#define TALLY_COMPILER_LOWERING_SOFTBF16_H

#include "mlir/IR/Operation.h"

namespace mlir::tally {

/// If `op` is bf16 arithmetic, makes it f32 arithmetic between `tally.cast`s.
/// If it narrows a vector that was computed from bf16 alone, computes that on
/// pairs of elements, with no shuffles. Only erases `op`.
void computeBF16InF32(Operation *op);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_SOFTBF16_H

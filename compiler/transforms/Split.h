// The kernels that run a kernel on rows that are spread over ranks. They are
// ordinary kernels, so every target and kind of row takes them.

#ifndef TALLY_COMPILER_TRANSFORMS_SPLIT_H
#define TALLY_COMPILER_TRANSFORMS_SPLIT_H

#include "dialect/Dialect.h"

namespace mlir::tally {

/// For each stage that reduces, a kernel that reduces and one that joins; then
/// one that finishes. runtime/split/SplitKernel.h gives their signatures.
/// `kernel` is not fused, has no checks, and loses its unused ops.
SmallVector<OwningOpRef<KernelOp>> splitKernel(KernelOp kernel);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TRANSFORMS_SPLIT_H

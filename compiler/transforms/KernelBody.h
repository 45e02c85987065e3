// Questions and edits on the ops of a kernel, for more than one pass.

#ifndef TALLY_COMPILER_TRANSFORMS_KERNELBODY_H
#define TALLY_COMPILER_TRANSFORMS_KERNELBODY_H

#include "dialect/Dialect.h"

namespace mlir::tally {

void eraseUnusedOps(Block &block);

/// Whether the kernel could tell one NaN from another.
bool seesNaNBits(KernelOp kernel);

/// Groups the ops by how many sweeps must end before they can run.
SmallVector<SmallVector<Operation *>> groupIntoStages(Block &body);

/// Copies the ops of a map's body or a combiner to `b`, and gives what it
/// yields. `onCopy` sees each new op.
SmallVector<Value> inlineBody(OpBuilder &b, Block &body, ValueRange arguments,
                              function_ref<void(Operation *)> onCopy = {});

/// The results of a reduction whose elements joined to `state`. If there were
/// none, `count` is zero and the state means nothing.
SmallVector<Value> joinInit(OpBuilder &builder, ReduceOp reduce,
                            ValueRange state, Value count);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TRANSFORMS_KERNELBODY_H

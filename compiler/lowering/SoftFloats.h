#ifndef TALLY_COMPILER_LOWERING_SOFTFLOATS_H
#define TALLY_COMPILER_LOWERING_SOFTFLOATS_H

#include "mlir/IR/Operation.h"

namespace mlir::tally {

/// If the machine cannot apply `op` to its narrow float type, replaces it with
/// casts around the same op on f32. No machine computes on fp8, and with
/// `softBF16` this one does not on bf16. There, if `op` narrows a vector that
/// was computed from bf16 alone, computes that on pairs of elements, with no
/// shuffles. Only erases `op`.
void computeInF32(Operation *op, bool softBF16);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_SOFTFLOATS_H

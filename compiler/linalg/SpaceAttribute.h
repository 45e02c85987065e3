// A kernel's iteration space, as its attribute
//
//   tally.space = {extents = array<i64: -1, 8>, row_rank = 1,
//                  maps = [affine_map<(d0, d1) -> (d0, 0)>, ...],
//                  passed_extents = array<i64: 0>}

#ifndef TALLY_COMPILER_LINALG_SPACEATTRIBUTE_H
#define TALLY_COMPILER_LINALG_SPACEATTRIBUTE_H

#include "dialect/Dialect.h"
#include "runtime/Executable.h"

namespace mlir::tally {

void setSpace(KernelOp kernel, const ::tally::IterationSpace &space);

/// Leaves `space` alone if the kernel has none. Checks only the attribute's
/// form.
LogicalResult readSpace(KernelOp kernel,
                        std::optional<::tally::IterationSpace> &space);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_SPACEATTRIBUTE_H

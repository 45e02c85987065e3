#ifndef TALLY_COMPILER_LOWERING_VERIFYSCHEDULES_H
#define TALLY_COMPILER_LOWERING_VERIFYSCHEDULES_H

#include "dialect/Dialect.h"

namespace mlir::tally {

/// Refuses a schedule that does not suit its sweep or the kernel's rows.
LogicalResult verifySchedules(KernelOp kernel);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_VERIFYSCHEDULES_H

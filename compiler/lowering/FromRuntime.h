// The runtime's plain data, as IR.

#ifndef TALLY_COMPILER_LOWERING_FROMRUNTIME_H
#define TALLY_COMPILER_LOWERING_FROMRUNTIME_H

#include "dialect/Dialect.h"
#include "runtime/RowForm.h"

namespace mlir::tally {

/// Signless, unless it is unsigned.
Type toType(MLIRContext *context, ::tally::DType dtype);

/// Specialises a kernel for the calls of this form. Alignment is left to the
/// passes' options.
void setRows(KernelOp kernel, const ::tally::RowForm &form,
             ::tally::SizeClass sizes);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_FROMRUNTIME_H

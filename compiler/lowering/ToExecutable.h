#ifndef TALLY_COMPILER_LOWERING_TOEXECUTABLE_H
#define TALLY_COMPILER_LOWERING_TOEXECUTABLE_H

#include "dialect/Dialect.h"
#include "runtime/Executable.h"

namespace mlir::tally {

::tally::Signature getSignature(KernelOp kernel);

/// A program's plans as plain data, beside its generated code.
FailureOr<::tally::Variant> getVariant(ProgramOp program, std::string code);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_TOEXECUTABLE_H

#ifndef TALLY_COMPILER_LINALG_PASSES_H
#define TALLY_COMPILER_LINALG_PASSES_H

#include "dialect/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tally {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/linalg/Passes.h.inc"

/// The dialects that such a function is written in. A context loads each only
/// when it meets one of its ops.
void registerLinalgDialects(DialectRegistry &registry);

/// Replaces the function with a verified kernel.
FailureOr<KernelOp> convertToKernel(func::FuncOp function);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_PASSES_H

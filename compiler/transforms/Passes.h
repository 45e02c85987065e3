#ifndef TALLY_COMPILER_TRANSFORMS_PASSES_H
#define TALLY_COMPILER_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tally {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/transforms/Passes.h.inc"

} // namespace mlir::tally

#endif // TALLY_COMPILER_TRANSFORMS_PASSES_H

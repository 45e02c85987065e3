#ifndef TALLY_COMPILER_HOST_PASSES_H
#define TALLY_COMPILER_HOST_PASSES_H

#include "compiler/lowering/Passes.h"

namespace mlir::tally {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/host/Passes.h.inc"

} // namespace mlir::tally

#endif // TALLY_COMPILER_HOST_PASSES_H

#ifndef TALLY_COMPILER_TARGETS_TILE_PASSES_H
#define TALLY_COMPILER_TARGETS_TILE_PASSES_H

#include "compiler/lowering/Passes.h"

namespace mlir::tally {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/targets/tile/Passes.h.inc"

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_PASSES_H

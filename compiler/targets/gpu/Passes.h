#ifndef TALLY_COMPILER_TARGETS_GPU_PASSES_H
#define TALLY_COMPILER_TARGETS_GPU_PASSES_H

#include "compiler/lowering/Passes.h"

namespace mlir::tally {

/// What a block may have without asking.
inline constexpr unsigned maxSharedBytes = 48 * 1024;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/targets/gpu/Passes.h.inc"

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_GPU_PASSES_H

#ifndef TALLY_COMPILER_TARGETS_GPU_PTX_H
#define TALLY_COMPILER_TARGETS_GPU_PTX_H

#include "compiler/lowering/CodeGen.h"

namespace mlir::tally {

/// The number in a name such as "sm_90", if that is an architecture we support.
std::optional<unsigned> parseArchitecture(StringRef name);

/// From this architecture on, a launch may start before the one before it has
/// ended, and each function first waits for that one.
inline constexpr unsigned firstWithDependentLaunches = 90;
/// sm_89 has them too, but not in its oldest PTX.
inline constexpr unsigned firstWithFloat8 = 90;

/// Generates code that this architecture and later ones run.
FailureOr<std::string> generatePTX(ProgramOp program, unsigned architecture,
                                   CodeFormat format);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_GPU_PTX_H

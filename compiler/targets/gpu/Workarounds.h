// Places where LLVM's NVPTX backend or ptxas would change a result. Each is
// closed with a `mov`, which LLVM cannot see through and ptxas then removes.

#ifndef TALLY_COMPILER_TARGETS_GPU_WORKAROUNDS_H
#define TALLY_COMPILER_TARGETS_GPU_WORKAROUNDS_H

namespace llvm {
class Function;
} // namespace llvm

namespace mlir::tally {

/// LLVM turns masks on a float's bits into `abs` and `neg`, which in PTX do not
/// keep the bits of a NaN. Runs before optimisation, and first splits
/// arithmetic on vectors into scalars, so that each workaround has one form to
/// match.
void hideFloatBits(llvm::Function &function);

/// Two faults of ptxas 13.0. Runs after optimisation.
///
/// - Storing the low part of a register that a float op wrote converts the
///   value to an integer, where it should take the bits.
/// - `neg.s16` and `abs.s16` of -32768 give +32768 to a later extension.
void avoidPtxasFaults(llvm::Function &function);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_GPU_WORKAROUNDS_H

// Rewrites of LLVM IR that reduce both 16-bit floats of a loaded word at once,
// where the order does not matter. They run on optimised scalar code.

#ifndef TALLY_COMPILER_TARGETS_GPU_PAIRS_H
#define TALLY_COMPILER_TARGETS_GPU_PAIRS_H

namespace llvm {
class Function;
} // namespace llvm

namespace mlir::tally {

inline constexpr unsigned firstThatRanksPairs = 80;

/// Takes the minimum or maximum of widened elements before they are widened.
void rankInPairs(llvm::Function &function);

inline constexpr unsigned firstThatComparesPairs = 90;

/// Counts the elements that compare in some way with a constant.
void countInPairs(llvm::Function &function);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_GPU_PAIRS_H

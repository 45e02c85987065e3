// Rewrites of LLVM IR that spend fewer instructions on narrow elements. They
// run on scalar code.

#ifndef TALLY_COMPILER_TARGETS_GPU_BYTES_H
#define TALLY_COMPILER_TARGETS_GPU_BYTES_H

#include "llvm/IR/IRBuilder.h"

namespace mlir::tally {

/// A vector of narrow elements as one of i32.
llvm::Value *toWords(llvm::IRBuilder<> &b, llvm::Value *vector);

/// Replaces what float8ToF32 writes with the GPU's own conversion,
/// which takes two neighbours at once.
void widenFloat8Natively(llvm::Function &function);

/// LLVM extracts a byte of a vector before it extends or tests it, where one
/// instruction on its word would do.
void takeBytesFromWords(llvm::Function &function);

/// Likewise for a bf16 in the high half of a word. This runs after
/// optimisation, which may find that it need not be widened at all.
void widenHighBF16ByMask(llvm::Function &function);

inline constexpr unsigned firstThatNarrowsPairs = 80;

/// One instruction narrows two f32 to the halves of a word, which then takes
/// one register. This runs after optimisation, for neighbours in a store.
void narrowInPairs(llvm::Function &function);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_GPU_BYTES_H

#ifndef TALLY_COMPILER_JIT_SPLIT_H
#define TALLY_COMPILER_JIT_SPLIT_H

#include "compiler/jit/Compile.h"
#include "runtime/split/SplitKernel.h"

namespace tally {

/// Throws an Error for a kernel that cannot be split.
SplitKernel splitSource(const KernelSource &source);

} // namespace tally

#endif // TALLY_COMPILER_JIT_SPLIT_H

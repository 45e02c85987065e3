#ifndef TALLY_COMPILER_JIT_FINISH_H
#define TALLY_COMPILER_JIT_FINISH_H

#include "compiler/jit/Compile.h"
#include "tally/KernelBuilder.h"

namespace tally {

/// KernelBuilder::finish, as far as the verified text.
KernelSource finishKernel(const KernelBuilder &builder,
                          Location where = TALLY_HERE);

} // namespace tally

#endif // TALLY_COMPILER_JIT_FINISH_H

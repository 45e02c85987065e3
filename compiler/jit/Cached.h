// The functions of Compile.h, by way of the cache. A hit does not start MLIR.

#ifndef TALLY_COMPILER_JIT_CACHED_H
#define TALLY_COMPILER_JIT_CACHED_H

#include "compiler/jit/Compile.h"

namespace tally {

KernelSource parseKernelCached(const std::string &text,
                               const std::string &fileName,
                               const std::string &name);
KernelSource buildLibraryKernelCached(const std::string &name, DType dtype,
                                      std::optional<DType> accumulator);

Variant compileVariantCached(const KernelSource &source,
                             const CompileOptions &options);

} // namespace tally

#endif // TALLY_COMPILER_JIT_CACHED_H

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

/// A device that will load the variant gets ready during a compile.
Variant compileVariantCached(const KernelSource &source,
                             const CompileOptions &options,
                             Device *device = nullptr);

} // namespace tally

#endif // TALLY_COMPILER_JIT_CACHED_H

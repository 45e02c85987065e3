// The JIT's door to MLIR: each call works in a context of its own, and turns
// diagnostics into an Error.

#ifndef TALLY_COMPILER_JIT_COMPILE_H
#define TALLY_COMPILER_JIT_COMPILE_H

#include "compiler/jit/Kernel.h"

namespace tally {

/// Verified text, and the kernel that was picked from it.
struct KernelSource {
  std::string text;
  std::string fileName;
  Signature signature;
};

KernelSource parseKernel(const std::string &text, const std::string &fileName,
                         const std::string &name);
KernelSource buildLibraryKernel(const std::string &name, DType dtype,
                                std::optional<DType> accumulator);

/// A kernel that compiles this source as its calls need.
Kernel makeJitKernel(KernelSource source);

struct CompileOptions {
  std::string target;
  RowForm form = {};
  SizeClass sizes = {};
  std::string schedule = {};
  TileMapping mapping = {};
};

Variant compileVariant(const KernelSource &source,
                       const CompileOptions &options);
std::string compileToText(const KernelSource &source,
                          const CompileOptions &options, Format format);

TileVariant compileTileVariant(const KernelSource &source,
                               const CompileOptions &options, bool checking);
std::string compileCodeletsToText(const KernelSource &source,
                                  const CompileOptions &options, Format format);
std::string compileTilesToText(const KernelSource &source,
                               const CompileOptions &options,
                               const TileRows &rows, Format format);
TilePlan compileTilePlan(const KernelSource &source,
                         const CompileOptions &options, const TileRows &rows);

} // namespace tally

#endif // TALLY_COMPILER_JIT_COMPILE_H

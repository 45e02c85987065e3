#ifndef TALLY_TOOLS_TALLY_KERNELFAMILY_H
#define TALLY_TOOLS_TALLY_KERNELFAMILY_H

#include "compiler/jit/Kernel.h"
#include "tools/tally/Arguments.h"

#include <map>

namespace tally::cli {

/// What KERNEL names: a library kernel for each element type, or a file's one.
class KernelFamily {
public:
  explicit KernelFamily(const std::string &word, std::string schedule = "");

  bool isLibrary() const { return !fromFile; }

  /// The .mlir file; empty for a library kernel.
  const std::string &path() const { return file; }

  /// Applies `accumulator=` to a library kernel, before any is built.
  void takeAccumulator(Arguments &arguments);

  /// A file's kernel is the same whatever the type.
  const Kernel &forType(DType dtype);

private:
  Kernel scheduled(const Kernel &kernel) const;

  std::string libraryName;
  std::string file;
  std::string schedule;
  std::optional<DType> accumulator;
  std::optional<Kernel> fromFile;
  std::map<DType, Kernel> fromLibrary;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_KERNELFAMILY_H

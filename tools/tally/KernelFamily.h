#ifndef TALLY_TOOLS_TALLY_KERNELFAMILY_H
#define TALLY_TOOLS_TALLY_KERNELFAMILY_H

#include "tally/KernelFile.h"
#include "tools/tally/Arguments.h"
#include "tools/tally/Commands.h"

#include <map>

namespace tally::cli {

/// What KERNEL names: a kernel for each element type, from the library or an
/// executable, or a file's one.
class KernelFamily {
public:
  explicit KernelFamily(const KernelOptions &options);

  /// Whether the kernel depends on the element type.
  bool isLibrary() const { return !fromFile; }

  /// Of the files that it read: the kernel's and the mapping's.
  const std::vector<std::string> &paths() const { return files; }

  const std::optional<TileMapping> &mapping() const { return tileMapping; }

  /// Applies `accumulator=` to a library kernel, before any is built.
  void takeAccumulator(Arguments &arguments);

  /// A file's kernel is the same whatever the type.
  const Kernel &forType(DType dtype);

  /// The same for a whole list, which an executable may take in a wider type.
  const Kernel &forList(DType dtype);

  /// Only an executable may lack the code for that.
  bool takesWholeLists() const;

  /// Settles `--device auto` for an executable that has no code for GPUs.
  DeviceOptions narrow(DeviceOptions device) const;

private:
  void loadExecutable(const std::string &path, const std::string &name);
  std::vector<Kernel> findStored() const;
  Kernel withOptions(Kernel kernel) const;

  std::string libraryName;
  std::vector<std::string> files;
  std::string schedule;
  std::optional<TileMapping> tileMapping;
  std::optional<DType> accumulator;
  std::optional<KernelFile> executable;
  std::optional<Kernel> fromFile;
  std::map<DType, Kernel> fromLibrary;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_KERNELFAMILY_H

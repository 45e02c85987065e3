#ifndef TALLY_KERNELFILE_H
#define TALLY_KERNELFILE_H

#include "tally/Kernel.h"

#include <span>

namespace tally {

/// The kernels that `tally compile --emit executable` wrote. They never
/// compile: a call that the file has no code for is an Error that says what to
/// compile. They may outlive this object.
///
/// A file holds machine code, so trust it as you would a shared library.
class KernelFile {
public:
  static KernelFile read(const std::string &path);
  /// The bytes are copied. `fileName` is for messages.
  static KernelFile fromBytes(std::span<const std::byte> bytes,
                              const std::string &fileName = "<bytes>");

  const std::vector<Kernel> &kernels() const & { return all; }
  std::vector<Kernel> kernels() && { return std::move(all); }

  /// The kernel with this name, whose first tensor argument has this type.
  /// Either may be left out if only one kernel then matches.
  Kernel kernel(const std::string &name = "",
                std::optional<DType> dtype = std::nullopt) const;

private:
  KernelFile() = default;

  std::string fileName;
  std::vector<Kernel> all;
};

} // namespace tally

#endif // TALLY_KERNELFILE_H

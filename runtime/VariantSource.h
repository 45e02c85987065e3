#ifndef TALLY_RUNTIME_VARIANTSOURCE_H
#define TALLY_RUNTIME_VARIANTSOURCE_H

#include "runtime/PlanRunner.h"
#include "tally/Kernel.h"

namespace tally {

struct SplitKernel;

/// Where a Kernel gets its code: from the compiler, or from a file. Any thread
/// may use it, and the Kernel holds no lock that a warm call needs meanwhile.
class VariantSource {
public:
  virtual ~VariantSource() = default;

  virtual const Signature &signature() const = 0;
  /// As Kernel::source.
  virtual const std::string &text() const = 0;

  /// Code for all calls with this key, of which `call` is one. Unless it
  /// throws, a Kernel asks once for each device and key.
  virtual std::unique_ptr<PlanRunner>
  load(Device &device, const VariantKey &key, const BoundCall &call) const = 0;

  /// That code as text.
  virtual std::string emit(const std::string &target, const VariantKey &key,
                           const BoundCall &call, Format format) const = 0;

  /// The kernels that run this one across ranks. Only the compiler has them.
  virtual const SplitKernel &split() const {
    throw Error(signature().name +
                ": was loaded from a file, so it cannot be split over ranks");
  }
};

Kernel makeKernel(std::unique_ptr<const VariantSource> source);
const VariantSource &sourceOf(const Kernel &kernel);

} // namespace tally

#endif // TALLY_RUNTIME_VARIANTSOURCE_H

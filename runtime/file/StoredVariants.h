#ifndef TALLY_RUNTIME_FILE_STOREDVARIANTS_H
#define TALLY_RUNTIME_FILE_STOREDVARIANTS_H

#include "runtime/VariantSource.h"

namespace tally {

/// One kernel's code from a file, for any number of targets.
class StoredVariants final : public VariantSource {
public:
  StoredVariants(std::string fileName, std::vector<Executable> executables);

  const Signature &signature() const override;
  const std::string &text() const override;
  std::unique_ptr<PlanRunner> load(Device &device, const VariantKey &key,
                                   const BoundCall &call) const override;
  std::string emit(const std::string &target, const VariantKey &key,
                   const BoundCall &call, Format format) const override;

  bool hasGpuCode() const { return executables.front().target != "cpu"; }
  bool hasCodeFor(RowKind kind) const;

private:
  using FeatureTest = std::function<bool(std::string_view)>;

  const Variant &find(const std::string &target, const FeatureTest &hasFeature,
                      const RowForm &form) const;
  [[noreturn]] void fail(const std::string &message) const;

  std::string fileName;
  /// The most specialised first.
  std::vector<Executable> executables;
};

} // namespace tally

#endif // TALLY_RUNTIME_FILE_STOREDVARIANTS_H

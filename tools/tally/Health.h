#ifndef TALLY_TOOLS_TALLY_HEALTH_H
#define TALLY_TOOLS_TALLY_HEALTH_H

#include "tools/formats/TensorFile.h"
#include "tools/tally/KernelFamily.h"
#include "tools/tally/ProgressBar.h"
#include "tools/tally/ScanReport.h"

namespace tally::cli {

/// Runs the `health` kernel on the tensors of files.
class HealthMeter {
public:
  HealthMeter(Launcher &launcher, const ScanOptions &options)
      : launcher(launcher), options(options) {}

  /// If the device cannot take such tensors, the type that it lacks for them.
  std::optional<DType> findLackedType(DType dtype);

  /// For those of the file's tensors that the device can take, in their order.
  /// Tensors of one type go together, in batches of `pieceBytes` at most.
  std::vector<TensorHealth> measure(const formats::TensorFile &file,
                                    ProgressBar &progress);

private:
  void measureBatch(const formats::TensorFile &file, const HostList &batch,
                    ProgressBar &progress, std::vector<TensorHealth> &measured);

  Launcher &launcher;
  const ScanOptions &options;
  KernelFamily health{{.kernel = "health"}};
  std::map<DType, std::optional<DType>> lackedTypes;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_HEALTH_H

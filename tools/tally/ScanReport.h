#ifndef TALLY_TOOLS_TALLY_SCANREPORT_H
#define TALLY_TOOLS_TALLY_SCANREPORT_H

#include "tools/tally/FileSearch.h"
#include "tools/tally/Launcher.h"

namespace tally::cli {

struct TensorHealth {
  std::string file;
  std::string name;
  DType dtype = DType::F32;
  formats::Shape shape;
  /// The results of the `health` kernel, by name and in its order.
  std::vector<std::pair<std::string, Scalar>> fields;

  bool hasNonFinite() const;
};

struct ScanReport {
  std::vector<TensorHealth> tensors;
  std::vector<Omission> omissions;
};

/// Prints the tensors of one file, of which there is at least one.
void printHealthTable(llvm::ArrayRef<TensorHealth> tensors);

/// Prints what follows the tables.
void printScanSummary(const ScanReport &report, const Launcher &launcher);

void printScanJson(const ScanReport &report, const Launcher &launcher);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_SCANREPORT_H

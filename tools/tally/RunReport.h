#ifndef TALLY_TOOLS_TALLY_RUNREPORT_H
#define TALLY_TOOLS_TALLY_RUNREPORT_H

#include "tools/tally/Launcher.h"

namespace tally::cli {

/// One result of `tally run`.
struct Result {
  Parameter parameter;
  /// Whether `values` has one for each tensor of the lists, under its name.
  /// Otherwise it has just one.
  bool isPerTensor = false;
  HostList values;
};

struct RunReport {
  std::vector<Result> results;
  /// Paths.
  std::vector<std::string> written;
};

void printRunText(const RunReport &report, const Launcher &launcher);
void printRunJson(const RunReport &report, const Launcher &launcher);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_RUNREPORT_H

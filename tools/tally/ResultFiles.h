#ifndef TALLY_TOOLS_TALLY_RESULTFILES_H
#define TALLY_TOOLS_TALLY_RESULTFILES_H

#include "tools/tally/Inputs.h"
#include "tools/tally/RunReport.h"

namespace tally::cli {

/// Writes a file for each result into a folder, and returns their paths. Never
/// replaces an input, or any of `otherInputs`.
std::vector<std::string> writeResultFiles(const std::string &folder,
                                          llvm::ArrayRef<Result> results,
                                          const Inputs &inputs,
                                          std::vector<std::string> otherInputs);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_RESULTFILES_H

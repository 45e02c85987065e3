#ifndef TALLY_TOOLS_TALLY_JOBS_H
#define TALLY_TOOLS_TALLY_JOBS_H

#include "tools/formats/TensorFile.h"
#include "tools/tally/KernelFamily.h"
#include "tools/tally/Launcher.h"

namespace tally::cli {

/// One launch of `tally run`: on the arrays, or on the tensors of one name.
struct Job {
  std::string name;
  Kernel kernel;
  std::vector<HostOperand> arguments;
};

/// Matches files and settings to the kernel's arguments, and returns at least
/// one job, sorted by name. Throws if any of them could not run.
std::vector<Job> planJobs(KernelFamily &family,
                          llvm::ArrayRef<formats::TensorFile> files,
                          const std::map<std::string, std::string> &settings);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_JOBS_H

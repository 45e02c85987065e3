#ifndef TALLY_TOOLS_TALLY_JOBS_H
#define TALLY_TOOLS_TALLY_JOBS_H

#include "tools/tally/Inputs.h"
#include "tools/tally/Launcher.h"

namespace tally::cli {

/// One call of `tally run`.
struct Job {
  Kernel kernel;
  HostCall call;
  /// For lists: the positions in them of the tensors that the call takes.
  std::vector<size_t> members;
};

/// One job, or with `each=true` one for each element type, so that a tensor
/// gets the kernel that it would get alone. Throws if a type or a value is
/// wrong.
std::vector<Job> planJobs(KernelFamily &family, const Inputs &inputs);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_JOBS_H

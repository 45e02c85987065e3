#ifndef TALLY_RUNTIME_SUBMISSION_H
#define TALLY_RUNTIME_SUBMISSION_H

#include "runtime/Device.h"

namespace tally {

/// The addresses that a stream chooses for a plan. See Term::Kind.
struct Workspace {
  uint64_t scratch = 0;
  uint64_t table = 0;
  uint64_t status = 0;
  uint64_t tickets = 0;
};

/// One run of a plan.
struct Submission {
  const Module &module;
  const Plan &plan;
  size_t scratchBytes = 0;
  /// To be placed on the device before the first launch.
  std::span<const uint64_t> table;
  bool usesStatus = false;
  bool usesTickets = false;
  /// Gives the value of each term of the plan.
  std::function<std::span<const uint64_t>(const Workspace &)> evaluate;
};

} // namespace tally

#endif // TALLY_RUNTIME_SUBMISSION_H

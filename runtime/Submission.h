#ifndef TALLY_RUNTIME_SUBMISSION_H
#define TALLY_RUNTIME_SUBMISSION_H

#include "runtime/Evaluate.h"

namespace tally {

/// One run of a plan.
struct Submission {
  /// Gives the value of each term of the plan.
  std::span<const uint64_t> evaluate(const Workspace &workspace) const {
    evaluator.finish(workspace, values);
    return values;
  }

  const Module &module;
  const Plan &plan;
  const Evaluator &evaluator;
  /// As Evaluator::start left them.
  std::span<uint64_t> values;
  size_t scratchBytes = 0;
  /// To be placed on the device before the first launch.
  std::span<const uint64_t> table;
  bool usesStatus = false;
  size_t relayBytes = 0;
  /// As in BoundCall.
  bool isAwaited = false;
};

} // namespace tally

#endif // TALLY_RUNTIME_SUBMISSION_H

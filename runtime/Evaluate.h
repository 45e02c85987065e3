#ifndef TALLY_RUNTIME_EVALUATE_H
#define TALLY_RUNTIME_EVALUATE_H

#include "runtime/Call.h"

#include <span>

namespace tally {

/// What terms can ask for, beyond the operands. See Term::Kind.
struct PlanFacts {
  uint64_t first = 0;
  uint64_t length = 0;
  uint64_t scratch = 0;
  uint64_t statesIn = 0;
  uint64_t stateCount = 0;
  uint64_t stateOut = 0;
  uint64_t table = 0;
  uint64_t status = 0;
  uint64_t tickets = 0;
};

/// Evaluates the terms of a plan in two steps, since the size of its workspace
/// decides the address. The terms must outlive it.
class Evaluator {
public:
  explicit Evaluator(std::span<const Term> terms);

  /// Sets `values` for the terms that do not use the workspace.
  void start(const BoundCall &call, const PlanFacts &facts,
             std::vector<uint64_t> &values) const;
  /// Sets them for the rest. Arithmetic wraps, and a division by zero gives
  /// zero.
  void finish(const BoundCall &call, const PlanFacts &facts,
              std::span<uint64_t> values) const;

private:
  void evaluate(std::span<const TermId> positions, const BoundCall &call,
                const PlanFacts &facts, std::span<uint64_t> values) const;

  std::span<const Term> terms;
  /// The value of each term that no call changes, and 0 for the others.
  std::vector<uint64_t> constants;
  std::vector<TermId> early, late;
};

} // namespace tally

#endif // TALLY_RUNTIME_EVALUATE_H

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
};

/// Sets `values` to the value of each term. Arithmetic wraps, and a division
/// by zero gives zero.
void evaluate(std::span<const Term> terms, const BoundCall &call,
              const PlanFacts &facts, std::vector<uint64_t> &values);

} // namespace tally

#endif // TALLY_RUNTIME_EVALUATE_H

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

/// The terms whose values depend on Scratch, Table or Status.
std::vector<TermId> findWorkspaceTerms(std::span<const Term> terms);

/// Sets the values of these terms anew, in this order.
void reevaluate(std::span<const Term> terms, std::span<const TermId> positions,
                const BoundCall &call, const PlanFacts &facts,
                std::span<uint64_t> values);

} // namespace tally

#endif // TALLY_RUNTIME_EVALUATE_H

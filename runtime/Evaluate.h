#ifndef TALLY_RUNTIME_EVALUATE_H
#define TALLY_RUNTIME_EVALUATE_H

#include "runtime/Call.h"

#include <span>

namespace tally {

/// What terms can ask for, beyond the operands. See Term::Kind.
struct PlanFacts {
  uint64_t first = 0;
  uint64_t length = 0;
  uint64_t statesIn = 0;
  uint64_t stateCount = 0;
  uint64_t stateOut = 0;
};

/// The addresses that a stream chooses for a plan. See Term::Kind.
struct Workspace {
  uint64_t scratch = 0;
  uint64_t table = 0;
  uint64_t status = 0;
  uint64_t relay = 0;
};

/// Evaluates the terms of a plan in two steps, since the size of its workspace
/// decides the address.
class Evaluator {
public:
  explicit Evaluator(std::span<const Term> terms);

  /// Gives a word for each term, and sets those that do not use the workspace.
  /// They last until this thread starts on another plan.
  std::span<uint64_t> start(const BoundCall &call,
                            const PlanFacts &facts) const;
  /// Sets them for the rest. Arithmetic wraps, and a division by zero gives
  /// zero.
  void finish(const Workspace &workspace, std::span<uint64_t> values) const;

private:
  /// A term that is word `index` of one of the call's arrays.
  struct Read {
    TermId position;
    uint32_t array, index;
  };
  struct Step {
    Term::Kind kind;
    TermId position;
    TermId a, b;
  };

  /// No other evaluator ever has it.
  uint64_t id;
  /// `inputs` are the reads that `early` uses, and `passed` the others.
  std::vector<Read> inputs, passed;
  std::vector<Step> early, late;
  /// The value of each term that no call changes, and 0 for the others.
  std::vector<uint64_t> constants;
};

} // namespace tally

#endif // TALLY_RUNTIME_EVALUATE_H

#include "runtime/Evaluate.h"

#include <algorithm>
#include <bit>

namespace tally {

static uint64_t ceilDiv(uint64_t a, uint64_t b) {
  return a == 0 || b == 0 ? 0 : (a - 1) / b + 1;
}

static uint64_t ceilPowerOfTwo(uint64_t a) {
  return a > uint64_t{1} << 63 ? 0 : std::bit_ceil(a);
}

[[gnu::always_inline]] static uint64_t
valueOf(const Term &term, const BoundCall &call, const PlanFacts &facts,
        std::span<const uint64_t> values) {
  using enum Term::Kind;
  switch (term.kind) {
  case Constant:
    return term.a;
  case Count:
    return call.count;
  case First:
    return facts.first;
  case Length:
    return facts.length;
  case Scratch:
    return facts.scratch;
  case StatesIn:
    return facts.statesIn;
  case StateCount:
    return facts.stateCount;
  case StateOut:
    return facts.stateOut;
  case Rows:
    return call.rows;
  case Offsets:
    return call.offsets;
  case Table:
    return facts.table;
  case Status:
    return facts.status;
  case Tickets:
    return facts.tickets;
  case Extent:
    return call.extents[term.a];
  case Stride:
    return call.strides[term.a];
  case ArgumentAddress:
    return call.argumentAddresses[term.a];
  case ArgumentBits:
    return call.argumentBits[term.a];
  case ResultAddress:
    return call.resultAddresses[term.a];
  case Add:
    return values[term.a] + values[term.b];
  case Mul:
    return values[term.a] * values[term.b];
  case CeilDiv:
    return ceilDiv(values[term.a], values[term.b]);
  case Max:
    return std::max(values[term.a], values[term.b]);
  case And:
    return values[term.a] & values[term.b];
  case Or:
    return values[term.a] | values[term.b];
  case CeilPowerOfTwo:
    return ceilPowerOfTwo(values[term.a]);
  }
  __builtin_unreachable();
}

Evaluator::Evaluator(std::span<const Term> terms)
    : terms(terms), constants(terms.size()) {
  using enum Term::Kind;
  enum Stage : uint8_t { Never, Early, Late };
  std::vector<Stage> stages;
  for (TermId i = 0; i < terms.size(); ++i) {
    auto [kind, a, b] = terms[i];
    Stage stage = kind == Constant ? Never : Early;
    if (kind == Scratch || kind == Table || kind == Status || kind == Tickets)
      stage = Late;
    // The kinds from Add on are operations.
    if (kind >= Add)
      stage = std::max(stages[a], stages[kind == CeilPowerOfTwo ? a : b]);
    stages.push_back(stage);
    if (stage == Never)
      evaluate({&i, 1}, {}, {}, constants);
    else
      (stage == Early ? early : late).push_back(i);
  }
}

void Evaluator::evaluate(std::span<const TermId> positions,
                         const BoundCall &call, const PlanFacts &facts,
                         std::span<uint64_t> values) const {
  for (TermId i : positions)
    values[i] = valueOf(terms[i], call, facts, values);
}

void Evaluator::start(const BoundCall &call, const PlanFacts &facts,
                      std::vector<uint64_t> &values) const {
  values = constants;
  evaluate(early, call, facts, values);
}

void Evaluator::finish(const BoundCall &call, const PlanFacts &facts,
                       std::span<uint64_t> values) const {
  evaluate(late, call, facts, values);
}

} // namespace tally

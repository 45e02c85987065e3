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

static uint64_t valueOf(const Term &term, const BoundCall &call,
                        const PlanFacts &facts,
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

void evaluate(std::span<const Term> terms, const BoundCall &call,
              const PlanFacts &facts, std::vector<uint64_t> &values) {
  values.resize(terms.size());
  for (size_t i = 0; i < terms.size(); ++i)
    values[i] = valueOf(terms[i], call, facts, values);
}

std::vector<TermId> findWorkspaceTerms(std::span<const Term> terms) {
  using enum Term::Kind;
  std::vector<TermId> found;
  auto isFound = [&](uint64_t position) {
    return std::ranges::binary_search(found, position);
  };
  for (TermId i = 0; i < terms.size(); ++i) {
    auto [kind, a, b] = terms[i];
    // The kinds from Add on are operations.
    if (kind >= Add ? isFound(a) || (kind != CeilPowerOfTwo && isFound(b))
                    : kind == Scratch || kind == Table || kind == Status)
      found.push_back(i);
  }
  return found;
}

void reevaluate(std::span<const Term> terms, std::span<const TermId> positions,
                const BoundCall &call, const PlanFacts &facts,
                std::span<uint64_t> values) {
  for (TermId i : positions)
    values[i] = valueOf(terms[i], call, facts, values);
}

} // namespace tally

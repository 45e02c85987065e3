#include "runtime/Evaluate.h"

#include "runtime/PerThread.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

namespace tally {
namespace {

/// The words of a call, in arrays that a term can be looked up in.
class Words {
public:
  Words(const BoundCall &call, const PlanFacts &facts)
      : single{call.rows,    call.count,     call.offsets,     facts.first,
               facts.length, facts.statesIn, facts.stateCount, facts.stateOut},
        arrays{single.data(),
               call.argumentAddresses.data(),
               call.argumentBits.data(),
               call.resultAddresses.data(),
               call.extents.data(),
               call.strides.data()} {}

  /// The array and the index, if the term is a fact of the call.
  static std::optional<std::pair<uint32_t, uint32_t>> find(const Term &term) {
    using enum Term::Kind;
    constexpr std::array singles = {Rows,   Count,    Offsets,    First,
                                    Length, StatesIn, StateCount, StateOut};
    constexpr std::array several = {ArgumentAddress, ArgumentBits,
                                    ResultAddress, Extent, Stride};
    if (const auto *at = std::ranges::find(singles, term.kind);
        at != singles.end())
      return std::pair(0, at - singles.begin());
    if (const auto *at = std::ranges::find(several, term.kind);
        at != several.end())
      return std::pair(1 + (at - several.begin()), term.a);
    return std::nullopt;
  }

  uint64_t at(uint32_t array, uint32_t index) const {
    return arrays[array][index];
  }

private:
  std::array<uint64_t, 8> single;
  std::array<const uint64_t *, 6> arrays;
};

/// The values from a thread's last use of an evaluator. Sizes mostly recur, and
/// then the arithmetic need not be done again.
struct RecentValues {
  uint64_t evaluator = 0;
  std::vector<uint64_t> values;
};

} // namespace

static uint64_t ceilDiv(uint64_t a, uint64_t b) {
  return a == 0 || b == 0 ? 0 : (a - 1) / b + 1;
}

static uint64_t ceilPowerOfTwo(uint64_t a) {
  return a > uint64_t{1} << 63 ? 0 : std::bit_ceil(a);
}

/// Of an operation, or a part of the workspace.
[[gnu::always_inline]] static uint64_t
valueOf(Term::Kind kind, uint64_t a, uint64_t b, const Workspace &workspace) {
  using enum Term::Kind;
  switch (kind) {
  case Scratch:
    return workspace.scratch;
  case Table:
    return workspace.table;
  case Status:
    return workspace.status;
  case Relay:
    return workspace.relay;
  case Add:
    return a + b;
  case Mul:
    return a * b;
  case CeilDiv:
    return ceilDiv(a, b);
  case Max:
    return std::max(a, b);
  case And:
    return a & b;
  case Or:
    return a | b;
  case CeilPowerOfTwo:
    return ceilPowerOfTwo(a);
  default:
    __builtin_unreachable();
  }
}

static void run(const auto &steps, const Workspace &workspace,
                uint64_t *values) {
  for (auto [kind, position, a, b] : steps)
    values[position] = valueOf(kind, values[a], values[b], workspace);
}

Evaluator::Evaluator(std::span<const Term> terms) : constants(terms.size()) {
  static std::atomic<uint64_t> made = 0;
  id = ++made;

  using enum Term::Kind;
  enum Stage : uint8_t { Never, Early, Late };
  std::vector<Stage> stages(terms.size(), Never);
  std::vector<Read> reads;
  std::vector<bool> isInput(terms.size());
  for (TermId i = 0; i < terms.size(); ++i) {
    const Term &term = terms[i];
    if (term.kind == Constant) {
      constants[i] = term.a;
    } else if (auto word = Words::find(term)) {
      stages[i] = Early;
      reads.push_back({i, word->first, word->second});
    } else if (term.kind < Add) { // The kinds from Add on are operations.
      stages[i] = Late;
      late.push_back({term.kind, i, i, i});
    } else {
      TermId a = term.a, b = term.kind == CeilPowerOfTwo ? a : term.b;
      stages[i] = std::max(stages[a], stages[b]);
      if (stages[i] == Never)
        constants[i] = valueOf(term.kind, constants[a], constants[b], {});
      else
        (stages[i] == Early ? early : late).push_back({term.kind, i, a, b});
      if (stages[i] == Early)
        isInput[a] = isInput[b] = true;
    }
  }
  for (const Read &read : reads)
    (isInput[read.position] ? inputs : passed).push_back(read);
}

std::span<uint64_t> Evaluator::start(const BoundCall &call,
                                     const PlanFacts &facts) const {
  auto &recents = perThread<std::array<RecentValues, 32>>();
  RecentValues &recent = recents[id % recents.size()];
  bool isStale = recent.evaluator != id;
  if (isStale) {
    recent.values = constants;
    recent.evaluator = id;
  }

  uint64_t *values = recent.values.data();
  Words words(call, facts);
  // These loops are too short to gain from unrolling.
#pragma GCC unroll 1
  for (auto [position, array, index] : inputs) {
    uint64_t word = words.at(array, index);
    isStale |= std::exchange(values[position], word) != word;
  }
#pragma GCC unroll 1
  for (auto [position, array, index] : passed)
    values[position] = words.at(array, index);
  if (isStale)
    run(early, {}, values);
  return recent.values;
}

void Evaluator::finish(const Workspace &workspace,
                       std::span<uint64_t> values) const {
  run(late, workspace, values.data());
}

} // namespace tally

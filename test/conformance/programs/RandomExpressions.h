#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMEXPRESSIONS_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMEXPRESSIONS_H

#include "test/conformance/harness/Random.h"
#include "test/conformance/programs/KernelWriter.h"

namespace conformance {

/// Writes random scalar ops. A `scope` is the values that they may use, beside
/// the kernel's scalars.
class RandomExpressions {
public:
  RandomExpressions(uint64_t seed, Types types)
      : random(seed), types(types), allOps(scalarOps(types)) {}

  Value constant(DType type);
  /// One of `values`, most often a late one.
  Value pickRecent(const Values &values);
  /// A value of this type: from `scope`, the kernel's scalars, or a constant.
  Value operand(const Values &scope, DType type);
  /// A chain of ops from `value`, which all join `scope`.
  Value expression(Value value, Values &scope, unsigned steps);
  Value cast(const Value &value, DType type);
  /// In a map: the element's index or, in a list, a fact of its member.
  Value number();
  /// By any predicate.
  Value compare(const Value &lhs, const Value &rhs);
  /// Asks whether a float is NaN or Inf, or compares an integer.
  Value test(const Value &value);
  /// `value`, with a number in place of a NaN or an infinity.
  Value finite(const Value &value);

  Random random;
  Types types;
  KernelWriter writer;
  Values scalars;
  bool isForLists = false;

private:
  /// Applies a random op to `value` and other operands.
  Value step(const Value &value, const Values &scope);
  ScalarOp pickOp(const std::function<bool(const ScalarOp &)> &suits);

  std::vector<ScalarOp> allOps;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMEXPRESSIONS_H

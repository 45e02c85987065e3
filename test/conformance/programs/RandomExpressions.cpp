#include "test/conformance/programs/RandomExpressions.h"

using namespace conformance;

Value RandomExpressions::constant(DType type) {
  Flavour flavour = random.oneIn(5) ? Flavour::Constant : Flavour::Wide;
  return writer.constant(type, random.array(type, 1, flavour).front());
}

Value RandomExpressions::pickRecent(const Values &values) {
  size_t last = values.size() - 1;
  return values[random.between(random.between(0, last), last)];
}

Value RandomExpressions::cast(const Value &value, DType type) {
  return value.type == type ? value : writer.convert("tally.cast", value, type);
}

Value RandomExpressions::operand(const Values &scope, DType type) {
  const Values &source = random.oneIn(4) ? scalars : scope;
  if (source.empty() || random.oneIn(6))
    return constant(type);
  // A cast often loses all that a value holds.
  Value value = random.pick(source);
  return cast(value.type == type ? value : random.pick(source), type);
}

ScalarOp
RandomExpressions::pickOp(const std::function<bool(const ScalarOp &)> &suits) {
  std::vector<const ScalarOp *> ops;
  for (const ScalarOp &op : allOps)
    if (suits(op))
      ops.push_back(&op);
  return *random.pick(ops);
}

Value RandomExpressions::step(const Value &value, const Values &scope) {
  // The many casts and predicates would otherwise crowd out the arithmetic.
  bool changesType = random.oneIn(value.type == DType::Bool ? 2 : 3);
  ScalarOp op = pickOp([&](const ScalarOp &op) {
    return op.operands.front() == value.type &&
           (op.isConversion || op.result != value.type) == changesType;
  });

  Values operands = {value};
  while (operands.size() < op.operands.size()) {
    DType type = op.operands[operands.size()];
    Value next = operand(scope, type);
    // x - x, and a random shift or division, mostly give zero.
    if (next.name == value.name && !random.oneIn(8))
      next = constant(type);
    if (op.head.starts_with("tally.") && !random.oneIn(4))
      next = writer.apply("arith.andi", {next, writer.constant(type, 7)});
    operands.push_back(next);
  }
  if (op.operands.size() == 2 && !op.head.starts_with("tally.") &&
      random.oneIn(2))
    std::swap(operands[0], operands[1]);
  return writer.apply(op, operands);
}

Value RandomExpressions::expression(Value value, Values &scope,
                                    unsigned steps) {
  while (steps-- > 0) {
    value = step(value, scope);
    // Most conditions choose between numbers, or bools would take over.
    if (value.type == DType::Bool && !random.oneIn(4)) {
      Value chosen = pickRecent(scope);
      value = writer.apply("arith.select",
                           {value, chosen, operand(scope, chosen.type)});
    }
    scope.push_back(value);
  }
  return value;
}

Value RandomExpressions::number() {
  if (isForLists ? random.oneIn(3) : !random.oneIn(30))
    return writer.index();
  return writer.fact(random.pick({"tally.member", "tally.member_start"}));
}

Value RandomExpressions::compare(const Value &lhs, const Value &rhs) {
  return writer.apply(pickOp([&](const ScalarOp &op) {
                        return op.head.starts_with("arith.cmp") &&
                               op.operands[0] == lhs.type;
                      }),
                      {lhs, rhs});
}

Value RandomExpressions::test(const Value &value) {
  if (!isFloat(value.type) || random.oneIn(2))
    return compare(value, constant(value.type));
  const char *head = random.pick(
      {"math.isnan", "math.isinf", "math.isfinite", "math.isfinite"});
  return writer.apply(ScalarOp{head, {}, DType::Bool}, {value});
}

Value RandomExpressions::finite(const Value &value) {
  Value isFinite =
      writer.apply(ScalarOp{"math.isfinite", {}, DType::Bool}, {value});
  Value fallback = writer.constant(value.type, encode(value.type, 0.75));
  return writer.apply("arith.select", {isFinite, value, fallback});
}

#include "test/conformance/programs/RandomProgram.h"
#include "test/conformance/harness/Random.h"
#include "test/conformance/programs/KernelWriter.h"

#include <algorithm>

using namespace conformance;

namespace {

class Generator {
public:
  Generator(uint64_t seed, Types types)
      : random(seed), types(types), allOps(scalarOps(types)) {}
  std::string generate();

private:
  Value constant(DType type);
  /// One of `values`, most often a late one.
  Value pickRecent(const Values &values);
  /// A value of this type: from `scope`, the kernel's scalars, or a constant.
  Value operand(const Values &scope, DType type);
  /// Applies a random op to `value` and other operands.
  Value step(const Value &value, const Values &scope);
  /// A chain of ops from `value`, which all join `scope`.
  Value expression(Value value, Values &scope, unsigned steps);
  Value finite(const Value &value);
  Value joinField(const Value &lower, const Value &upper, Values &scope);
  Values joinStates(const Values &lower, const Values &upper);

  void addArguments();
  Values addMap(bool feedsReduce);
  void addReduce();
  void addCheck();
  void addResults();

  Random random;
  Types types;
  std::vector<ScalarOp> allOps;
  KernelWriter writer;
  Values rowArguments;
  Values rows;
  Values scalars;
  Values results;
};

} // namespace

Value Generator::constant(DType type) {
  Flavour flavour = random.oneIn(4) ? Flavour::Constant : Flavour::Wide;
  return writer.constant(type, random.array(type, 1, flavour).front());
}

Value Generator::pickRecent(const Values &values) {
  size_t last = values.size() - 1;
  return values[random.between(random.between(0, last), last)];
}

Value Generator::operand(const Values &scope, DType type) {
  const Values &source = random.oneIn(4) ? scalars : scope;
  if (source.empty() || random.oneIn(6))
    return constant(type);
  Value value = random.pick(source);
  return value.type == type ? value : writer.convert("tally.cast", value, type);
}

Value Generator::step(const Value &value, const Values &scope) {
  // The many casts and predicates would otherwise crowd out the arithmetic.
  bool changesType = random.oneIn(value.type == DType::Bool ? 2 : 4);
  std::vector<ScalarOp> ops;
  std::ranges::copy_if(
      allOps, std::back_inserter(ops), [&](const ScalarOp &op) {
        return op.operands.front() == value.type &&
               (op.isConversion || op.result != value.type) == changesType;
      });
  ScalarOp op = random.pick(ops);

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

Value Generator::expression(Value value, Values &scope, unsigned steps) {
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

Value Generator::finite(const Value &value) {
  Value isFinite =
      writer.apply(ScalarOp{"math.isfinite", {}, DType::Bool}, {value});
  Value fallback = writer.constant(value.type, encode(value.type, 0.75));
  return writer.apply("arith.select", {isFinite, value, fallback});
}

Value Generator::joinField(const Value &lower, const Value &upper,
                           Values &scope) {
  DType type = lower.type;
  if (random.oneIn(2)) {
    const char *head =
        isFloat(type) ? random.pick({"arith.addf", "arith.addf", "arith.subf",
                                     "arith.maximumf", "arith.minimumf"})
                      : random.pick({"arith.addi", "arith.addi", "arith.subi",
                                     "arith.muli", "arith.andi", "arith.ori",
                                     "arith.xori", "arith.maxsi", "arith.maxui",
                                     "arith.minsi", "arith.minui"});
    return writer.apply(head, random.oneIn(2) ? Values{lower, upper}
                                              : Values{upper, lower});
  }
  // Both sides count in full, whatever the expression loses.
  Value extra = writer.convert(
      "tally.cast", expression(lower, scope, random.between(1, 2)), type);
  if (!isFloat(type)) {
    Value scaled =
        writer.apply("arith.muli", {lower, writer.constant(type, 37)});
    return writer.apply("arith.xori",
                        {writer.apply("arith.addi", {scaled, upper}), extra});
  }
  Value weight = writer.constant(type, encode(type, random.real() / 2));
  Value difference = writer.apply("arith.subf", {lower, upper});
  return finite(writer.apply("math.fma", {extra, weight, difference}));
}

Values Generator::joinStates(const Values &lower, const Values &upper) {
  Values scope = lower, joined;
  scope.insert(scope.end(), upper.begin(), upper.end());

  // As in argmax, a comparison of one field may pick the side of several.
  size_t key = random.between(0, lower.size() - 1);
  std::optional<Value> takesLower;
  if (random.oneIn(3)) {
    std::vector<ScalarOp> comparisons = allOps;
    std::erase_if(comparisons, [&](const ScalarOp &op) {
      return !op.head.starts_with("arith.cmp") ||
             op.operands[0] != lower[key].type;
    });
    takesLower =
        writer.apply(random.pick(comparisons), {lower[key], upper[key]});
  }
  for (size_t i = 0; i < lower.size(); ++i)
    joined.push_back(
        takesLower && !random.oneIn(4)
            ? writer.apply("arith.select", {*takesLower, lower[i], upper[i]})
            : joinField(lower[i], upper[i], scope));
  return joined;
}

void Generator::addArguments() {
  for (unsigned count = random.between(1, 3); count > 0; --count)
    rows.push_back(writer.rowArgument(random.pick(types)));
  rowArguments = rows;
  for (unsigned count = random.between(0, 3); count > 0; --count) {
    DType type = random.pick(types);
    std::optional<uint64_t> defaultBits;
    if (random.oneIn(3))
      defaultBits = random.array(type, 1, Flavour::Wide).front();
    scalars.push_back(writer.scalarArgument(type, defaultBits));
  }
  if (random.oneIn(3))
    scalars.push_back(writer.length());
}

Values Generator::addMap(bool feedsReduce) {
  Values inputs = {pickRecent(rows)};
  while (inputs.size() < 3 && random.oneIn(2))
    inputs.push_back(random.pick(rows));
  Values outputs = writer.map(inputs, [&](Values scope) {
    if (random.oneIn(3))
      scope.push_back(writer.index());
    Values sources = scope, yielded;
    for (unsigned count = random.between(1, feedsReduce ? 3 : 2); count > 0;
         --count) {
      Value value = expression(random.pick(sources), scope,
                               random.between(feedsReduce ? 0 : 1, 4));
      // One NaN among thousands of elements would decide the whole reduction.
      if (feedsReduce && isFloat(value.type) && !random.oneIn(4))
        value = finite(value);
      yielded.push_back(value);
    }
    return yielded;
  });
  rows.insert(rows.end(), outputs.begin(), outputs.end());
  return outputs;
}

void Generator::addReduce() {
  Values fields =
      random.oneIn(5) ? Values{pickRecent(rows)} : addMap(/*feedsReduce=*/true);
  Values init;
  if (random.oneIn(2))
    for (const Value &field : fields)
      init.push_back(operand(scalars, field.type));
  Values state = writer.reduce(fields, init,
                               [&](const Values &lower, const Values &upper) {
                                 return joinStates(lower, upper);
                               });
  scalars.insert(scalars.end(), state.begin(), state.end());
  results.insert(results.end(), state.begin(), state.end());
  if (random.oneIn(2))
    results.push_back(
        expression(random.pick(state), scalars, random.between(1, 3)));
}

void Generator::addCheck() {
  Values floats = rows;
  std::erase_if(floats, [](const Value &row) { return !isFloat(row.type); });
  if (floats.empty())
    return;
  Values init;
  if (random.oneIn(3))
    init.push_back(operand(scalars, DType::Bool));
  std::string kind = random.pick({"nan", "inf", "nan_or_inf"});
  scalars.push_back(writer.check(kind, pickRecent(floats), init));
  results.push_back(scalars.back());
}

void Generator::addResults() {
  for (const Value &result : results) {
    auto home = std::ranges::find(rowArguments, result.type, &Value::type);
    if (result.isRow && home != rowArguments.end() && !random.oneIn(3)) {
      writer.resultInPlace(result, *home);
      rowArguments.erase(home);
    } else {
      writer.result(result);
    }
  }
}

std::string Generator::generate() {
  addArguments();
  for (unsigned count = random.between(1, 3); count > 0; --count) {
    if (random.oneIn(2))
      addReduce();
    else
      std::ranges::copy(addMap(/*feedsReduce=*/false),
                        std::back_inserter(results));
    if (random.oneIn(4))
      addCheck();
  }
  addResults();
  return writer.text();
}

std::string conformance::randomProgram(uint64_t seed, Types types) {
  return Generator(seed, types).generate();
}

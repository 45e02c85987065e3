#include "test/conformance/programs/RandomProgram.h"
#include "test/conformance/programs/RandomState.h"

#include <algorithm>

using namespace conformance;

namespace {

class Generator {
public:
  Generator(uint64_t seed, Types types)
      : scalar(seed, types), random(scalar.random), writer(scalar.writer) {}
  RandomProgram generate();

private:
  bool drawUnsigned(DType type);
  void addScalarArgument();
  void addArguments();
  /// Adds to a map's elements the other values that only its body can have.
  Values extendScope(Values scope);
  Values addMap(const std::function<Values(Values)> &body);
  void addPlainMap();
  void addReduce();
  void addCheck();
  void addScalar();
  void addResults();

  RandomExpressions scalar;
  Random &random;
  KernelWriter &writer;
  RandomProgram program;
  Values rowArguments;
  Values rows;
  Values results;
};

} // namespace

bool Generator::drawUnsigned(DType type) {
  return !isFloat(type) && type != DType::Bool && random.oneIn(3);
}

void Generator::addScalarArgument() {
  DType type = random.pick(scalar.types);
  bool isNonNegative = isFloat(type) && random.oneIn(6);
  std::optional<uint64_t> defaultBits;
  if (random.oneIn(3)) {
    Flavour flavour =
        isNonNegative || random.oneIn(2) ? Flavour::Wide : Flavour::Constant;
    defaultBits = random.array(type, 1, flavour).front() &
                  ~(isNonNegative ? signBitOf(type) : 0);
  }
  scalar.scalars.push_back(writer.scalarArgument(
      type, defaultBits, drawUnsigned(type), isNonNegative));
}

void Generator::addArguments() {
  size_t rowCount = random.pick({1, 1, 1, 2, 2, 3});
  size_t scalarCount = random.between(0, 3);
  while (rows.size() < rowCount || scalar.scalars.size() < scalarCount) {
    if (rows.size() == rowCount ||
        (scalar.scalars.size() < scalarCount && random.oneIn(3))) {
      addScalarArgument();
      continue;
    }
    // The commonest type in use also has the most that can be stored under it.
    DType type = random.oneIn(8) ? DType::F32 : random.pick(scalar.types);
    rows.push_back(writer.rowArgument(type, drawUnsigned(type)));
  }
  rowArguments = rows;
  if (random.oneIn(3))
    scalar.scalars.push_back(writer.length());
}

Values Generator::extendScope(Values scope) {
  if (scope.empty() || random.oneIn(3))
    scope.push_back(random.oneIn(6) ? writer.length() : scalar.number());
  if (scalar.isForLists && random.oneIn(2)) {
    Value argument = random.pick(rowArguments);
    Value value =
        scalar.expression(random.pick(scope), scope, random.between(0, 1));
    scope.push_back(
        writer.asStored(scalar.cast(value, argument.type), argument));
  }
  return scope;
}

Values Generator::addMap(const std::function<Values(Values)> &body) {
  Values inputs;
  if (!random.oneIn(40))
    inputs.push_back(scalar.pickRecent(rows));
  while (!inputs.empty() && inputs.size() < 3 && random.oneIn(3))
    inputs.push_back(random.pick(rows));
  Values outputs = writer.map(inputs, [&](Values elements) {
    return body(extendScope(std::move(elements)));
  });
  rows.insert(rows.end(), outputs.begin(), outputs.end());
  return outputs;
}

void Generator::addPlainMap() {
  Values outputs = addMap([&](Values scope) {
    Values sources = scope, yielded;
    for (unsigned count = random.oneIn(40) ? 0 : random.pick({1, 1, 2});
         count > 0; --count) {
      Value source = random.pick(sources);
      Value value = scalar.expression(source, scope, random.between(0, 4));
      // As in scale_check, where an element that is only moved keeps its bits.
      if (random.oneIn(6))
        value = writer.apply("arith.select", {scalar.test(source), source,
                                              scalar.cast(value, source.type)});
      yielded.push_back(value);
    }
    return yielded;
  });
  results.insert(results.end(), outputs.begin(), outputs.end());
}

void Generator::addReduce() {
  RandomState state(scalar);
  Values fields, init;
  if (random.oneIn(6)) {
    for (unsigned count = random.pick({1, 1, 2}); count > 0; --count)
      fields.push_back(scalar.pickRecent(rows));
    state.takeFields(fields);
  } else {
    fields = addMap(
        [&](Values scope) { return state.writeFields(std::move(scope)); });
  }
  if (random.oneIn(2))
    for (const Value &field : fields)
      init.push_back(scalar.operand(scalar.scalars, field.type));
  Values joined = writer.reduce(fields, init,
                                [&](const Values &lower, const Values &upper) {
                                  return state.writeCombiner(lower, upper);
                                });
  scalar.scalars.insert(scalar.scalars.end(), joined.begin(), joined.end());
  results.insert(results.end(), joined.begin(), joined.end());

  program.isOrdered |= !state.isExact();
  for (const Value &field : fields)
    program.stateBytes += bytesOf(field.type);
}

void Generator::addCheck() {
  Values floats = rows;
  std::erase_if(floats, [](const Value &row) { return !isFloat(row.type); });
  if (floats.empty())
    return;
  Values init;
  if (random.oneIn(3))
    init.push_back(scalar.operand(scalar.scalars, DType::Bool));
  std::string kind = random.pick({"nan", "inf", "nan_or_inf"});
  results.push_back(writer.check(kind, scalar.pickRecent(floats), init));
  scalar.scalars.push_back(results.back());
  ++program.stateBytes;
}

void Generator::addScalar() {
  if (scalar.scalars.empty())
    scalar.scalars.push_back(scalar.constant(random.pick(scalar.types)));
  results.push_back(scalar.expression(scalar.pickRecent(scalar.scalars),
                                      scalar.scalars, random.between(0, 3)));
}

void Generator::addResults() {
  // What is left out is dead, or lives only between stages.
  for (size_t i = results.size(); i-- > 0;)
    if (results.size() > 1 && random.oneIn(10))
      results.erase(results.begin() + i);
  // An argument, a row that is also reduced, or a result once more.
  if (results.empty() || random.oneIn(8))
    results.push_back(random.pick(rows));
  random.shuffle(results);

  for (Value result : results) {
    auto home = std::ranges::find(rowArguments, result.type, &Value::type);
    if (result.isRow && home != rowArguments.end() && !random.oneIn(3)) {
      writer.resultInPlace(result, *home);
      rowArguments.erase(home);
    } else {
      result.isUnsigned = drawUnsigned(result.type);
      writer.result(result);
    }
  }
}

RandomProgram Generator::generate() {
  program.isForLists = scalar.isForLists = random.oneIn(7);
  addArguments();
  for (unsigned count = random.pick({1, 1, 1, 1, 2, 2, 2, 3, 4}); count > 0;
       --count) {
    if (random.oneIn(3))
      addPlainMap();
    else if (!random.oneIn(20))
      addReduce();
    if (random.oneIn(5))
      addCheck();
    if (random.oneIn(4))
      addScalar();
  }
  addResults();
  program.text = writer.text();

  // Where a NaN's bits can be seen, a float minimum is two ops.
  auto has = [&](const char *op) {
    return program.text.find(op) != std::string::npos;
  };
  program.isOrdered |= (has("maximumf") || has("minimumf")) &&
                       (has("bitcast") || has("copysign"));
  return program;
}

RandomProgram conformance::randomProgram(uint64_t seed, Types types) {
  return Generator(seed, types).generate();
}

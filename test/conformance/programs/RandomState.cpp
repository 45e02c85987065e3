#include "test/conformance/programs/RandomState.h"

#include <algorithm>

using namespace conformance;
using enum DType;

static constexpr std::array extremes = {"arith.minui", "arith.minsi",
                                        "arith.maxui", "arith.maxsi"};

static const char *exactOp(Random &random, DType type) {
  if (isFloat(type))
    return random.pick({"arith.maximumf", "arith.minimumf"});
  // Over many elements these mostly give zero.
  if (random.oneIn(8))
    return random.pick({"arith.andi", "arith.muli", "arith.minui"});
  return random.pick({"arith.addi", "arith.addi", "arith.ori", "arith.xori",
                      "arith.minsi", "arith.maxsi", "arith.maxui"});
}

void RandomState::addField(const Value &value) {
  Join join = random.pick(
      {Join::Exact, Join::Exact, Join::Picked, Join::Free, Join::Free});
  fields.push_back({value, join, exactOp(random, value.type)});
}

void RandomState::addCount(const Value &value) {
  Value small = random.oneIn(isFloat(value.type) ? 2 : 4)
                    ? scalar.test(value)
                    : scalar.cast(value, random.pick({I8, I16, I16, I32}));
  const char *head = random.pick(
      {"tally.cast", "tally.cast unsigned", "arith.extsi", "arith.extui"});
  fields.push_back(
      {writer.convert(head, small, I64), Join::Exact, "arith.addi"});
}

/// Where a condition holds: an index, a member, or both, as in `unscale_clip`.
void RandomState::addNumbers(const Value &value) {
  Value condition = scalar.test(value);
  bool isInverted = random.oneIn(2);
  // Or the first element to meet it would mostly be the row's first.
  if (!random.oneIn(8)) {
    Value start =
        writer.constant(I64, random.between(1, random.pick({40, 1000})));
    Value isLate = writer.apply(
        ScalarOp{isInverted ? "arith.cmpi ult," : "arith.cmpi uge,", {}, Bool},
        {writer.index(), start});
    condition = writer.apply(isInverted ? "arith.ori" : "arith.andi",
                             {condition, isLate});
  }
  for (uint64_t count = random.between(1, scalar.isForLists ? 3 : 1); count > 0;
       --count) {
    Value number = scalar.number();
    if (random.oneIn(6))
      condition = scalar.test(value);
    isInverted ^= random.oneIn(6);
    if (!random.oneIn(8)) {
      Value none = writer.constant(I64, random.oneIn(8) ? -2 : -1);
      number =
          writer.apply("arith.select", {condition, isInverted ? none : number,
                                        isInverted ? number : none});
    }
    fields.push_back({number, random.oneIn(6) ? Join::Picked : Join::Exact,
                      scalar.isForLists && random.oneIn(2)
                          ? "arith.minui"
                          : random.pick(extremes)});
  }
}

void RandomState::addRankedPair(const Value &value) {
  DType type =
      random.pick({value.type, value.type, value.type, Bool, I8, I8, I16, I16});
  fields.push_back({scalar.cast(value, type), Join::Picked});
  fields.push_back({writer.index(), Join::Picked});
}

Values RandomState::writeFields(Values scope) {
  Values sources = scope;
  for (unsigned count = random.pick({1, 1, 1, 2, 2, 3}); count > 0; --count) {
    Value value = scalar.expression(random.pick(sources), scope,
                                    random.pick({0, 0, 1, 1, 2, 4}));
    switch (scalar.isForLists && random.oneIn(4) ? 1 : random.between(0, 7)) {
    case 0:
      addCount(value);
      break;
    case 1:
      addNumbers(value);
      break;
    case 2:
      addRankedPair(value);
      break;
    default:
      // One NaN among thousands of elements would decide the whole reduction.
      addField(isFloat(value.type) && !random.oneIn(3) ? scalar.finite(value)
                                                       : value);
    }
  }
  if (random.oneIn(2))
    random.shuffle(fields);
  Values values;
  for (const Field &field : fields)
    values.push_back(field.value);
  return values;
}

void RandomState::takeFields(const Values &rows) {
  for (const Value &row : rows)
    addField(row);
}

/// Compares one picked field, and may break ties by another, as argmax does.
Value RandomState::takesUpper(const Values &lower, const Values &upper) {
  std::vector<size_t> keys;
  for (size_t i = 0; i < fields.size(); ++i)
    if (fields[i].join == Join::Picked)
      keys.push_back(i);
  if (lower[keys.front()].type == I64 && !random.oneIn(4))
    std::ranges::reverse(keys);
  auto isBetter = [&](size_t key) {
    if (isFloat(lower[key].type) || random.oneIn(4))
      return scalar.compare(upper[key], lower[key]);
    std::string predicate =
        random.pick({"slt,", "slt,", "sgt,", "sgt,", "ugt,", "ugt,", "ult,"});
    return writer.apply(ScalarOp{"arith.cmpi " + predicate, {}, Bool},
                        {upper[key], lower[key]});
  };
  size_t key = keys.front();
  Value wins = isBetter(key);
  if (keys.size() == 1 || random.oneIn(5))
    return wins;
  const char *equal =
      isFloat(lower[key].type) ? "arith.cmpf oeq," : "arith.cmpi eq,";
  Value isTie =
      writer.apply(ScalarOp{equal, {}, Bool}, {lower[key], upper[key]});
  Value winsTie = isBetter(keys[1]);
  if (random.oneIn(2))
    return writer.apply("arith.select", {isTie, winsTie, wins});
  return writer.apply("arith.ori",
                      {wins, writer.apply("arith.andi", {isTie, winsTie})});
}

Value RandomState::joinFreely(const Value &lower, const Value &upper,
                              Values &scope) {
  DType type = lower.type;
  if (random.oneIn(20))
    return scalar.operand(scope, type);
  if (random.oneIn(2)) {
    const char *head =
        !isFloat(type) ? "arith.subi"
        : random.oneIn(12)
            ? "arith.mulf"
            : random.pick({"arith.addf", "arith.addf", "arith.subf"});
    return writer.apply(head, random.oneIn(2) ? Values{lower, upper}
                                              : Values{upper, lower});
  }
  // Both sides count in full, whatever the expression loses.
  Value extra = scalar.cast(
      scalar.expression(lower, scope, random.pick({1, 1, 2})), type);
  if (!isFloat(type)) {
    Value scaled =
        writer.apply("arith.muli", {lower, writer.constant(type, 37)});
    return writer.apply("arith.xori",
                        {writer.apply("arith.addi", {scaled, upper}), extra});
  }
  Value weight = writer.constant(type, encode(type, random.real() / 2));
  Value difference = writer.apply("arith.subf", {lower, upper});
  return scalar.finite(writer.apply("math.fma", {extra, weight, difference}));
}

Values RandomState::writeCombiner(const Values &lower, const Values &upper) {
  // A field that another reads can no longer take a cheaper form.
  Values scope, joined;
  bool readsAll = random.oneIn(3);
  for (size_t i = 0; i < fields.size(); ++i)
    if (readsAll || fields[i].join == Join::Free)
      scope.insert(scope.end(), {lower[i], upper[i]});

  std::optional<Value> choice;
  for (size_t i = 0; i < fields.size(); ++i) {
    Values sides = {lower[i], upper[i]};
    if (fields[i].join == Join::Exact) {
      random.shuffle(sides);
      joined.push_back(writer.apply(fields[i].head, sides));
    } else if (fields[i].join == Join::Picked) {
      if (!choice)
        choice = takesUpper(lower, upper);
      joined.push_back(
          writer.apply("arith.select", {*choice, upper[i], lower[i]}));
    } else {
      joined.push_back(joinFreely(lower[i], upper[i], scope));
    }
  }
  return joined;
}

bool RandomState::isExact() const {
  return std::ranges::all_of(
      fields, [](const Field &field) { return field.join == Join::Exact; });
}

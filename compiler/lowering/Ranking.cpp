#include "compiler/lowering/Ranking.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;

/// The value lies above the offset.
static constexpr unsigned offsetBits = 16;
static constexpr int64_t offsetMask = (1 << offsetBits) - 1;

using Known = DenseMap<Value, std::optional<APInt>>;

/// Gives nothing if that takes more than picks, comparisons and logic.
static std::optional<APInt> evaluate(Value value, Known &known) {
  using namespace arith;
  using namespace llvm::APIntOps;
  if (known.contains(value))
    return known.at(value);
  Operation *op = value.getDefiningOp();
  if (!op || !value.getType().isInteger())
    return std::nullopt;
  SmallVector<APInt> x;
  for (Value operand : op->getOperands()) {
    std::optional<APInt> number = evaluate(operand, known);
    if (!number)
      return std::nullopt;
    x.push_back(*number);
  }
  return known[value] =
             TypeSwitch<Operation *, std::optional<APInt>>(op)
                 .Case([](ConstantOp constant) {
                   return cast<IntegerAttr>(constant.getValue()).getValue();
                 })
                 .Case([&](CmpIOp compare) {
                   return APInt(1, applyCmpPredicate(compare.getPredicate(),
                                                     x[0], x[1]));
                 })
                 .Case([&](SelectOp) { return x[0].isOne() ? x[1] : x[2]; })
                 .Case([&](AndIOp) { return x[0] & x[1]; })
                 .Case([&](OrIOp) { return x[0] | x[1]; })
                 .Case([&](XOrIOp) { return x[0] ^ x[1]; })
                 .Case([&](MinSIOp) { return smin(x[0], x[1]); })
                 .Case([&](MinUIOp) { return umin(x[0], x[1]); })
                 .Case([&](MaxSIOp) { return smax(x[0], x[1]); })
                 .Case([&](MaxUIOp) { return umax(x[0], x[1]); })
                 .Default(std::nullopt);
}

/// Whether the combiner keeps the pair that the ranking would.
static bool agrees(Block &combiner, const Ranking &ranking, const APInt &left,
                   const APInt &right, bool isRightLater) {
  ValueRange lhs = combiner.getArguments().take_front(2);
  ValueRange rhs = combiner.getArguments().take_back(2);
  unsigned value = ranking.valueField, number = 1 - value;
  Known known = {{lhs[value], left},
                 {rhs[value], right},
                 {lhs[number], APInt(64, !isRightLater)},
                 {rhs[number], APInt(64, isRightLater)}};
  bool isRightGreater = ranking.isSigned ? right.sgt(left) : right.ugt(left);
  bool takesRight = left == right ? isRightLater == ranking.wantsLater
                                  : isRightGreater == ranking.wantsGreater;
  return llvm::equal(combiner.getTerminator()->getOperands(),
                     takesRight ? rhs : lhs, [&](Value kept, Value wanted) {
                       return evaluate(kept, known) == known.at(wanted);
                     });
}

/// Comparisons tell only how two values are ordered, with and without a sign.
/// The pairs of -1, 0 and 1 are ordered in every such way.
static bool alwaysAgrees(Block &combiner, const Ranking &ranking) {
  unsigned width = getBitWidth(ranking.valueType);
  APInt samples[] = {APInt::getAllOnes(width), APInt(width, 0),
                     APInt(width, 1)};
  for (const APInt &left : samples)
    for (const APInt &right : samples)
      for (bool isRightLater : {false, true})
        if (!agrees(combiner, ranking, left, right, isRightLater))
          return false;
  return true;
}

std::optional<Ranking> Ranking::find(Block &combiner, unsigned valueField) {
  Type type = combiner.getArgument(valueField).getType();
  if (!type.isInteger() || getBitWidth(type) > 32 - offsetBits)
    return std::nullopt;
  for (bool isSigned : {false, true})
    for (bool wantsGreater : {false, true})
      for (bool wantsLater : {false, true})
        if (Ranking ranking{valueField, type, isSigned, wantsGreater,
                            wantsLater};
            alwaysAgrees(combiner, ranking))
          return ranking;
  return std::nullopt;
}

vector::CombiningKind Ranking::getKind() const {
  using enum vector::CombiningKind;
  if (wantsGreater)
    return isSigned ? MAXSI : MAXUI;
  return isSigned ? MINSI : MINUI;
}

Value Ranking::makeKey(CodeBuilder &b, Value value, Value offset) const {
  Value high = b.shl(b.resize(value, b.getI32Type(), isSigned), offsetBits);
  return b.bitOr(
      high, wantsLater == wantsGreater ? offset : b.bitXor(offset, offsetMask));
}

Values Ranking::splitKey(CodeBuilder &b, Value key, Value stepStart) const {
  Value offset = b.bitAnd(wantsLater == wantsGreater ? key : b.bitXor(key, -1),
                          offsetMask);
  Values fields = {b.add(b.broadcast(stepStart, getSlots(key.getType())),
                         b.resize(offset, b.getI64Type()))};
  fields.insert(fields.begin() + valueField,
                b.resize(b.shr(key, offsetBits), valueType));
  return fields;
}

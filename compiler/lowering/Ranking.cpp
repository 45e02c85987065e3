#include "compiler/lowering/Ranking.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;

/// The value lies above the offset.
static constexpr unsigned offsetBits = 16;
static constexpr int64_t offsetMask = (1 << offsetBits) - 1;

/// Floats are known by their bits.
using Known = DenseMap<Value, std::optional<APInt>>;

static APFloat asFloat(Type type, const APInt &bits) {
  return {cast<FloatType>(type).getFloatSemantics(), bits};
}

/// Gives nothing if that takes more than picks, comparisons and logic.
static std::optional<APInt> evaluate(Value value, Known &known) {
  using namespace arith;
  using namespace llvm::APIntOps;
  if (known.contains(value))
    return known.at(value);
  Operation *op = value.getDefiningOp();
  if (!op || (!value.getType().isInteger() && !isa<SelectOp>(op)))
    return std::nullopt;
  SmallVector<APInt> x;
  for (Value operand : op->getOperands()) {
    std::optional<APInt> number = evaluate(operand, known);
    if (!number)
      return std::nullopt;
    x.push_back(*number);
  }
  auto real = [&](unsigned operand) {
    return asFloat(op->getOperand(operand).getType(), x[operand]);
  };
  return known[value] =
             TypeSwitch<Operation *, std::optional<APInt>>(op)
                 .Case([](ConstantOp constant) {
                   return cast<IntegerAttr>(constant.getValue()).getValue();
                 })
                 .Case([&](CmpIOp compare) {
                   return APInt(1, applyCmpPredicate(compare.getPredicate(),
                                                     x[0], x[1]));
                 })
                 .Case([&](CmpFOp compare) {
                   return APInt(1, applyCmpPredicate(compare.getPredicate(),
                                                     real(0), real(1)));
                 })
                 .Case([&](math::IsNaNOp) { return APInt(1, real(0).isNaN()); })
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

static bool beats(const Ranking &ranking, const APInt &one,
                  const APInt &other) {
  const APInt &high = ranking.wantsGreater ? one : other;
  const APInt &low = ranking.wantsGreater ? other : one;
  Type type = ranking.valueType;
  if (type.isInteger())
    return ranking.isSigned ? high.sgt(low) : high.ugt(low);
  return asFloat(type, high) > asFloat(type, low) ||
         (asFloat(type, one).isNaN() && !asFloat(type, other).isNaN());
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
  bool takesRight =
      beats(ranking, right, left) ||
      (!beats(ranking, left, right) && isRightLater == ranking.wantsLater);
  return llvm::equal(combiner.getTerminator()->getOperands(),
                     takesRight ? rhs : lhs, [&](Value kept, Value wanted) {
                       return evaluate(kept, known) == known.at(wanted);
                     });
}

/// Comparisons tell only how two values are ordered, with and without a sign.
/// The pairs of these samples are ordered in every such way. As floats they are
/// two NaNs, both zeros and a number.
static bool alwaysAgrees(Block &combiner, const Ranking &ranking) {
  unsigned width = getBitWidth(ranking.valueType);
  APInt samples[] = {APInt::getAllOnes(width), APInt::getSignedMaxValue(width),
                     APInt::getSignMask(width), APInt(width, 0),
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
  if (valueType.isFloat())
    return wantsGreater ? MAXIMUMF : MINIMUMF;
  if (wantsGreater)
    return isSigned ? MAXSI : MAXUI;
  return isSigned ? MINSI : MINUI;
}

bool Ranking::fitsKey() const {
  return valueType.isInteger() && getBitWidth(valueType) <= 32 - offsetBits;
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

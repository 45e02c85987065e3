// A value rounded to odd, with two bits or more to spare, rounds to nearest as
// the exact value would. That is how every path to a narrow float rounds
// once.

#include "compiler/lowering/Casts.h"
#include "compiler/lowering/Float8.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;
using arith::CmpFOp;
using arith::CmpFPredicate;

const llvm::fltSemantics &mlir::tally::getSemantics(Type type) {
  return mlir::cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics();
}

APFloat mlir::tally::convertFloat(APFloat value, Type type) {
  bool losesInfo = false;
  value.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &losesInfo);
  return value;
}

APFloat mlir::tally::getGreatest(Type type) {
  const llvm::fltSemantics &semantics = getSemantics(type);
  return APFloat::semanticsHasInf(semantics) ? APFloat::getInf(semantics)
                                             : APFloat::getLargest(semantics);
}

Value mlir::tally::getSignBit(CodeBuilder &b, Value value) {
  Value bits = b.toBits(value);
  APInt mask = APInt::getSignMask(getBitWidth(value.getType()));
  return b.bitAnd(bits, b.integer(bits.getType(), mask));
}

/// Turns sign and magnitude into two's complement order, and back.
static Value flipNegatives(CodeBuilder &b, Value bits) {
  Value sign = b.shrSigned(bits, getBitWidth(bits.getType()) - 1);
  APInt magnitude = APInt::getSignedMaxValue(getBitWidth(bits.getType()));
  return b.bitXor(bits, b.bitAnd(sign, b.integer(bits.getType(), magnitude)));
}

/// In that order the NaNs lie beyond the numbers. Adding this wraps those
/// at one end around to the other.
static int64_t getNaNRotation(Type type, bool nanIsGreatest) {
  int64_t nansOfOneSign = llvm::maxIntN(getBitWidth(type)) -
                          getGreatest(type).bitcastToAPInt().getSExtValue();
  return nanIsGreatest ? -nansOfOneSign : nansOfOneSign;
}

Value mlir::tally::toOrderedBits(CodeBuilder &b, Value value,
                                 bool nanIsGreatest) {
  return b.add(flipNegatives(b, b.toBits(value)),
               getNaNRotation(value.getType(), nanIsGreatest));
}

Value mlir::tally::fromOrderedBits(CodeBuilder &b, Value bits, Type type,
                                   bool nanIsGreatest) {
  return b.fromBits(
      flipNegatives(b, b.sub(bits, getNaNRotation(type, nanIsGreatest))), type);
}

Value CastEmitter::widenToF32(Value value) {
  Type wide = withElement(value.getType(), b.getF32Type());
  if (getBitWidth(value.getType()) >= 32)
    return value;
  if (isFloat8(value.getType()))
    return float8ToF32(b, value);
  if (softHalves && getElementTypeOrSelf(value).isBF16())
    return b.fromBits(b.shl(b.resize(b.toBits(value), b.getI32Type()), 16),
                      wide);
  return arith::ExtFOp::create(b, wide, value);
}

Value mlir::tally::roundToHighHalf(CodeBuilder &b, Value value) {
  Value bits = b.toBits(value);
  return b.add(b.add(bits, 0x7FFF), b.bitAnd(b.shr(bits, 16), 1));
}

/// For a vector, one shuffle is cheaper than a shift and a truncation.
static Value takeHighHalves(CodeBuilder &b, Value words) {
  int64_t slots = getSlots(words.getType());
  if (slots == 1)
    return b.resize(b.shr(words, 16), b.getI16Type());
  Value halves = vector::BitCastOp::create(
      b, VectorType::get(2 * slots, b.getI16Type()), words);
  auto odd = llvm::map_to_vector(llvm::seq(slots),
                                 [](int64_t i) { return 2 * i + 1; });
  return vector::ShuffleOp::create(b, halves, halves, odd);
}

/// Keeps a NaN. `value` is at least as wide as `element`.
Value CastEmitter::clampToFinite(Value value, Type element) {
  Type type = value.getType();
  APFloat limit =
      convertFloat(APFloat::getLargest(getSemantics(element)), type);
  value = arith::MinimumFOp::create(b, value, b.real(type, limit));
  return arith::MaximumFOp::create(b, value, b.real(type, -limit));
}

Value CastEmitter::narrowFromF32(Value value, Type element, bool saturate) {
  if (isFloat8(element))
    return nativeFloat8 && value.getType().isF32()
               ? f32ToFloat8Natively(b, value, element, saturate)
               : f32ToFloat8(b, value, element, saturate);
  if (saturate)
    value = clampToFinite(value, element);
  Type narrow = withElement(value.getType(), element);
  if (!softHalves || !element.isBF16())
    return arith::TruncFOp::create(b, narrow, value);
  Value rounded = roundToHighHalf(b, value);
  Value isNumber = CmpFOp::create(b, CmpFPredicate::ORD, value, value);
  return b.fromBits(takeHighHalves(b, b.select(isNumber, rounded, 0x7FC00000)),
                    narrow);
}

Value CastEmitter::roundToOddF32(Value value) {
  Type narrow = withElement(value.getType(), b.getF32Type());
  Value nearest = arith::TruncFOp::create(b, narrow, value);
  Value back = arith::ExtFOp::create(b, value.getType(), nearest);
  Value inexact = CmpFOp::create(b, CmpFPredicate::ONE, back, value);
  Value backSize = math::AbsFOp::create(b, back);
  Value size = math::AbsFOp::create(b, value);
  Value overshot = CmpFOp::create(b, CmpFPredicate::OGT, backSize, size);
  Value towardZero =
      b.sub(b.toBits(nearest), b.resize(overshot, b.getI32Type()));
  return b.fromBits(b.bitOr(towardZero, b.resize(inexact, b.getI32Type())),
                    narrow);
}

Value CastEmitter::floatToFloat(Value value, Type element, bool saturate) {
  value = widenToF32(value);
  bool isF64 = getElementTypeOrSelf(value).isF64();
  if (getBitWidth(element) < 32)
    return narrowFromF32(isF64 ? roundToOddF32(value) : value, element,
                         saturate);
  Type type = withElement(value.getType(), element);
  if (type != value.getType())
    value = isF64 ? Value(arith::TruncFOp::create(b, type, value))
                  : Value(arith::ExtFOp::create(b, type, value));
  return saturate ? clampToFinite(value, element) : value;
}

Value CastEmitter::floatToInteger(Value value, Type element, bool isUnsigned) {
  value = widenToF32(value);
  Type from = value.getType(), to = withElement(from, element);
  if (element.isInteger(1))
    return CmpFOp::create(b, CmpFPredicate::UNE, value, b.zero(from));

  unsigned width = getBitWidth(element);
  APFloat limit =
      scalbn(APFloat::getOne(getSemantics(from)),
             isUnsigned ? width : width - 1, APFloat::rmNearestTiesToEven);
  Value high = b.real(from, limit);
  Value low = isUnsigned ? b.zero(from) : b.real(from, -limit);
  Value tooHigh = CmpFOp::create(b, CmpFPredicate::OGE, value, high);
  Value tooLow = CmpFOp::create(b, CmpFPredicate::OLE, value, low);
  Value aboveLow = CmpFOp::create(b, CmpFPredicate::OGT, value, low);
  Value safe = b.select(b.bitXor(aboveLow, tooHigh), value, b.zero(from));
  if (isUnsigned) {
    Value exact = arith::FPToUIOp::create(b, to, safe);
    return b.select(tooHigh, b.integer(to, -1), exact);
  }
  Value exact = arith::FPToSIOp::create(b, to, safe);
  exact =
      b.select(tooLow, b.integer(to, APInt::getSignedMinValue(width)), exact);
  return b.select(tooHigh, b.integer(to, APInt::getSignedMaxValue(width)),
                  exact);
}

Value CastEmitter::integerToOddF32(Value value, bool isUnsigned) {
  Type type = value.getType();
  Value size = isUnsigned ? value : Value(math::AbsIOp::create(b, value));
  Value leadingZeros = math::CountLeadingZerosOp::create(b, size);
  Value spare = b.integer(type, getBitWidth(type) - 24);
  Value unit =
      b.shl(b.integer(type, 1), b.sub(spare, b.min(leadingZeros, spare)));
  Value lost = b.bitAnd(size, b.sub(unit, 1));
  Value odd =
      b.bitOr(b.sub(size, lost), b.select(b.notEqual(lost, 0), unit, 0));
  Value result =
      arith::UIToFPOp::create(b, withElement(type, b.getF32Type()), odd);
  if (isUnsigned)
    return result;
  Value isNegative = b.compare(arith::CmpIPredicate::slt, value, 0);
  return b.select(isNegative, arith::NegFOp::create(b, result), result);
}

Value CastEmitter::integerToFloat(Value value, Type element, bool isUnsigned,
                                  bool saturate) {
  bool isNarrow = getBitWidth(element) < 32;
  // An integer that f32 rounds is past the range of fp8 and f16, but not of
  // bf16. No integer is past that of bf16 or a wider type.
  if (element.isBF16() && getBitWidth(value.getType()) > 16)
    return narrowFromF32(integerToOddF32(value, isUnsigned), element,
                         /*saturate=*/false);
  Type type = withElement(value.getType(), isNarrow ? b.getF32Type() : element);
  Value result = isUnsigned ? Value(arith::UIToFPOp::create(b, type, value))
                            : Value(arith::SIToFPOp::create(b, type, value));
  return isNarrow ? narrowFromF32(result, element, saturate) : result;
}

Value CastEmitter::cast(Value value, Type element, bool isUnsigned,
                        bool saturate) {
  Type from = getElementTypeOrSelf(value);
  if (from == element && !saturate)
    return value;
  if (from.isFloat())
    return element.isFloat() ? floatToFloat(value, element, saturate)
                             : floatToInteger(value, element, isUnsigned);
  isUnsigned |= from.isInteger(1);
  if (element.isFloat())
    return integerToFloat(value, element, isUnsigned, saturate);
  if (element.isInteger(1))
    return b.notEqual(value, 0);
  return b.resize(value, element, !isUnsigned);
}

// A value rounded to odd, with two bits or more to spare, rounds to nearest as
// the exact value would. That is how every path to f16 and bf16 rounds once.

#include "compiler/lowering/Casts.h"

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

/// Turns sign and magnitude into two's complement order, and back.
static Value flipNegatives(CodeBuilder &b, Value bits) {
  Value sign = b.shrSigned(bits, getBitWidth(bits.getType()) - 1);
  return b.bitXor(bits, b.shr(sign, 1));
}

/// In that order the NaNs lie beyond both infinities. Adding this wraps those
/// at one end around to the other.
static int64_t getNaNRotation(Type type, bool nanIsGreatest) {
  unsigned fractionBits = APFloat::semanticsPrecision(getSemantics(type)) - 1;
  int64_t nansOfOneSign = (int64_t(1) << fractionBits) - 1;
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

Value CastEmitter::narrowFromF32(Value value, Type element) {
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

Value CastEmitter::floatToFloat(Value value, Type element) {
  value = widenToF32(value);
  Type type = withElement(value.getType(), element);
  if (type == value.getType())
    return value;
  if (element.isF64())
    return arith::ExtFOp::create(b, type, value);
  if (element.isF32())
    return arith::TruncFOp::create(b, type, value);
  if (getElementTypeOrSelf(value).isF64())
    value = roundToOddF32(value);
  return narrowFromF32(value, element);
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

Value CastEmitter::integerToFloat(Value value, Type element, bool isUnsigned) {
  bool isNarrow = getBitWidth(element) < 32;
  // An integer that f32 rounds is past the range of f16, but not of bf16.
  if (element.isBF16() && getBitWidth(value.getType()) > 16)
    return narrowFromF32(integerToOddF32(value, isUnsigned), element);
  Type type = withElement(value.getType(), isNarrow ? b.getF32Type() : element);
  Value result = isUnsigned ? Value(arith::UIToFPOp::create(b, type, value))
                            : Value(arith::SIToFPOp::create(b, type, value));
  return isNarrow ? narrowFromF32(result, element) : result;
}

Value CastEmitter::cast(Value value, Type element, bool isUnsigned) {
  Type from = getElementTypeOrSelf(value);
  if (from == element)
    return value;
  if (from.isFloat())
    return element.isFloat() ? floatToFloat(value, element)
                             : floatToInteger(value, element, isUnsigned);
  isUnsigned |= from.isInteger(1);
  if (element.isFloat())
    return integerToFloat(value, element, isUnsigned);
  if (element.isInteger(1))
    return b.notEqual(value, 0);
  return b.resize(value, element, !isUnsigned);
}

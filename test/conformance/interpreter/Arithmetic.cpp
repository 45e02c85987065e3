#include "test/conformance/interpreter/Arithmetic.h"
#include "dialect/Dialect.h"
#include "test/conformance/interpreter/Functions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <stdexcept>

using namespace conformance;
using namespace mlir;
using namespace mlir::arith;
using namespace mlir::math;
using namespace mlir::tally;

using Rounding = llvm::RoundingMode;
static constexpr Rounding nearest = Rounding::NearestTiesToEven;

static const llvm::fltSemantics &semanticsOf(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}

static APInt toInteger(Type type, uint64_t bits) {
  return {type.getIntOrFloatBitWidth(), bits};
}

APFloat conformance::toFloat(Type type, uint64_t bits) {
  return {semanticsOf(type), toInteger(type, bits)};
}

uint64_t conformance::bitsOf(Attribute constant) {
  if (auto number = dyn_cast<FloatAttr>(constant))
    return number.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(constant).getValue().getZExtValue();
}

/// Every NaN that an op computes is the canonical one.
static APInt computed(const APFloat &value) {
  return (value.isNaN() ? APFloat::getQNaN(value.getSemantics()) : value)
      .bitcastToAPInt();
}

static APInt truth(bool value) { return {1, value}; }

[[noreturn]] static APInt unknown(Operation *op) {
  throw std::invalid_argument("the interpreter does not know " +
                              op->getName().getStringRef().str());
}

static APFloat convert(APFloat value, const llvm::fltSemantics &semantics) {
  bool losesInfo = false;
  value.convert(semantics, nearest, &losesInfo);
  return value;
}

static APFloat toIntegral(APFloat value, Rounding rounding) {
  value.roundToIntegral(rounding);
  return value;
}

/// APFloat has no square root. Rounding a double's again is harmless, since it
/// has more than twice the digits of any narrower type.
static APFloat squareRoot(const APFloat &value) {
  return convert(APFloat(std::sqrt(value.convertToDouble())),
                 value.getSemantics());
}

/// A type narrower than f32 takes the function of f32, and rounds its result.
template <typename Function>
static APInt applyFunction(const APFloat &x, Function function) {
  const llvm::fltSemantics &semantics = x.getSemantics();
  if (&semantics == &APFloat::IEEEdouble())
    return computed(APFloat(function(x.convertToDouble())));
  return computed(convert(APFloat(function(x.convertToFloat())), semantics));
}

/// What `saturate` makes of the plain cast of a value that is not NaN.
static APInt saturate(const APInt &plain, Type to, bool isNegative) {
  if (APFloat(semanticsOf(to), plain).isFinite())
    return plain;
  return APFloat::getLargest(semanticsOf(to), isNegative).bitcastToAPInt();
}

static APInt castFloat(const APFloat &value, Type to, bool isUnsigned) {
  if (to.isInteger(1))
    return truth(!value.isZero());
  if (isa<FloatType>(to))
    return computed(convert(value, semanticsOf(to)));
  // APFloat saturates, and gives 0 for NaN.
  llvm::APSInt result(to.getIntOrFloatBitWidth(), isUnsigned);
  bool isExact = false;
  value.convertToInteger(result, Rounding::TowardZero, &isExact);
  return result;
}

static APInt castInteger(const APInt &value, Type to, bool isUnsigned) {
  if (to.isInteger(1))
    return truth(!value.isZero());
  bool isSigned = !isUnsigned && value.getBitWidth() > 1;
  if (to.isInteger())
    return isSigned ? value.sextOrTrunc(to.getIntOrFloatBitWidth())
                    : value.zextOrTrunc(to.getIntOrFloatBitWidth());
  APFloat result(semanticsOf(to));
  result.convertFromAPInt(value, isSigned, nearest);
  return computed(result);
}

static APInt computeOnFloats(Operation *op, ArrayRef<uint64_t> operands) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  APFloat a = toFloat(from, operands[0]);
  APFloat b = operands.size() > 1 ? toFloat(from, operands[1]) : a;
  return TypeSwitch<Operation *, APInt>(op)
      .Case([&](AddFOp) { return computed(a + b); })
      .Case([&](SubFOp) { return computed(a - b); })
      .Case([&](MulFOp) { return computed(a * b); })
      .Case([&](DivFOp) { return computed(a / b); })
      .Case([&](FmaOp) {
        a.fusedMultiplyAdd(b, toFloat(from, operands[2]), nearest);
        return computed(a);
      })
      .Case([&](SqrtOp) { return computed(squareRoot(a)); })
      .Case([&](ExpOp) {
        return applyFunction(a, [](auto x) { return defined::exp(x); });
      })
      .Case([&](LogOp) {
        return applyFunction(a, [](auto x) { return defined::log(x); });
      })
      .Case([&](TanhOp) {
        return applyFunction(a, [](auto x) { return defined::tanh(x); });
      })
      .Case([&](RsqrtOp) {
        return applyFunction(a, [](auto x) { return defined::rsqrt(x); });
      })
      .Case([&](CanonicalNaNOp) { return computed(a); })
      .Case([&](NegFOp) { return computed(-a); })
      .Case([&](AbsFOp) { return computed(llvm::abs(a)); })
      .Case([&](CopySignOp) { return computed(APFloat::copySign(a, b)); })
      .Case([&](MaximumFOp) { return computed(llvm::maximum(a, b)); })
      .Case([&](MinimumFOp) { return computed(llvm::minimum(a, b)); })
      .Case([&](FloorOp) {
        return computed(toIntegral(a, Rounding::TowardNegative));
      })
      .Case([&](CeilOp) {
        return computed(toIntegral(a, Rounding::TowardPositive));
      })
      .Case([&](TruncOp) {
        return computed(toIntegral(a, Rounding::TowardZero));
      })
      .Case([&](RoundEvenOp) { return computed(toIntegral(a, nearest)); })
      .Case([&](IsNaNOp) { return truth(a.isNaN()); })
      .Case([&](IsInfOp) { return truth(a.isInfinity()); })
      .Case([&](IsFiniteOp) { return truth(a.isFinite()); })
      .Case([&](CmpFOp compare) {
        return truth(applyCmpPredicate(compare.getPredicate(), a, b));
      })
      .Case<ExtFOp, TruncFOp>([&](auto) { return castFloat(a, to, false); })
      .Case([&](CastOp cast) {
        APInt plain = castFloat(a, to, cast.getIsUnsigned());
        return cast.getSaturate() && !a.isNaN()
                   ? saturate(plain, to, a.isNegative())
                   : plain;
      })
      .Default(unknown);
}

static APInt computeOnIntegers(Operation *op, ArrayRef<uint64_t> operands) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  APInt a = toInteger(from, operands.front());
  APInt b = toInteger(from, operands.back());
  unsigned width = to.getIntOrFloatBitWidth();
  return TypeSwitch<Operation *, APInt>(op)
      .Case([&](AddIOp) { return a + b; })
      .Case([&](SubIOp) { return a - b; })
      .Case([&](MulIOp) { return a * b; })
      .Case([&](AndIOp) { return a & b; })
      .Case([&](OrIOp) { return a | b; })
      .Case([&](XOrIOp) { return a ^ b; })
      .Case([&](AbsIOp) { return a.abs(); })
      .Case([&](MaxSIOp) { return a.sgt(b) ? a : b; })
      .Case([&](MaxUIOp) { return a.ugt(b) ? a : b; })
      .Case([&](MinSIOp) { return a.slt(b) ? a : b; })
      .Case([&](MinUIOp) { return a.ult(b) ? a : b; })
      .Case([&](DivOp div) {
        if (b.isZero())
          return APInt::getAllOnes(width);
        return div.getIsUnsigned() ? a.udiv(b) : a.sdiv(b);
      })
      .Case([&](RemOp rem) {
        if (b.isZero())
          return a;
        return rem.getIsUnsigned() ? a.urem(b) : a.srem(b);
      })
      // APInt clamps an amount to the width.
      .Case([&](ShlOp) { return a.shl(b); })
      .Case([&](ShrOp shr) {
        return shr.getIsUnsigned() ? a.lshr(b) : a.ashr(b);
      })
      .Case([&](CmpIOp compare) {
        return truth(applyCmpPredicate(compare.getPredicate(), a, b));
      })
      .Case([&](ExtSIOp) { return a.sext(width); })
      .Case([&](ExtUIOp) { return a.zext(width); })
      .Case([&](TruncIOp) { return a.trunc(width); })
      .Case([&](CastOp cast) {
        APInt plain = castInteger(a, to, cast.getIsUnsigned());
        bool isNegative = !cast.getIsUnsigned() && a.isNegative();
        return cast.getSaturate() ? saturate(plain, to, isNegative) : plain;
      })
      .Default(unknown);
}

uint64_t conformance::compute(Operation *op, ArrayRef<uint64_t> operands) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return bitsOf(constant.getValue());
  if (isa<SelectOp>(op))
    return operands[0] ? operands[1] : operands[2];
  Type from = op->getOperand(0).getType();
  auto cast = dyn_cast<CastOp>(op);
  if (isa<BitcastOp>(op) ||
      (cast && !cast.getSaturate() && from == cast.getType()))
    return operands[0];
  return (isa<IntegerType>(from) ? computeOnIntegers(op, operands)
                                 : computeOnFloats(op, operands))
      .getZExtValue();
}

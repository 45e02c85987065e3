#include "compiler/lowering/Float8.h"
#include "compiler/lowering/Casts.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr int64_t f32FractionBits = 23, f32Bias = 127;
static constexpr int64_t f32Exponent = 0x7F800000;
/// A NaN in both formats.
static constexpr int64_t float8NaN = 0x7F;

bool mlir::tally::isFloat8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(type));
}

/// By way of f16, whose conversion sees to subnormals.
Value mlir::tally::float8ToF32(CodeBuilder &b, Value value) {
  Type wide = withElement(value.getType(), b.getF32Type());
  auto widenHalf = [&](Value bits) -> Value {
    return arith::ExtFOp::create(
        b, wide, b.fromBits(bits, withElement(wide, b.getF16Type())));
  };
  Value bits = b.resize(b.toBits(value), b.getI16Type(), /*isSigned=*/true);
  if (isa<Float8E5M2Type>(getElementTypeOrSelf(value)))
    return widenHalf(b.shl(bits, 8));

  // Bit 14, the top of the exponent, now copies the sign. It must be set only
  // for a NaN, which is also the only value that carries into it.
  bits = b.shl(bits, 7);
  bits = b.bitXor(bits, b.bitAnd(b.add(bits, 1 << 7), 1 << 14));
  Value scaled = widenHalf(bits);
  Value biasDifference = b.real(wide, APFloat(0x1p8f));
  return arith::MulFOp::create(b, scaled, biasDifference);
}

Value mlir::tally::f32ToFloat8(CodeBuilder &b, Value value, Type element,
                               bool saturate) {
  const llvm::fltSemantics &semantics = getSemantics(element);
  int64_t fractionBits = APFloat::semanticsPrecision(semantics) - 1;
  int64_t lostBits = f32FractionBits - fractionBits;
  int64_t leastNormal = (APFloat::semanticsMinExponent(semantics) + f32Bias)
                        << f32FractionBits;
  // One step past the greatest value, the encoding is that of an overflow.
  int64_t limit = convertFloat(APFloat::getLargest(semantics), b.getF32Type())
                      .bitcastToAPInt()
                      .getSExtValue();
  if (!saturate)
    limit += int64_t(1) << lostBits;

  Type type = value.getType();
  Value bits = b.toBits(value);
  Value size = b.min(b.bitAnd(bits, INT32_MAX), limit);
  // Adding a power of two whose last bit weighs one step of the result rounds
  // the value, and leaves the number of steps in the low bits.
  Value exponent = b.max(b.bitAnd(size, f32Exponent), leastNormal);
  Value power = b.fromBits(b.add(exponent, lostBits << f32FractionBits), type);
  Value steps =
      b.toBits(arith::AddFOp::create(b, b.fromBits(size, type), power));
  Value code = b.add(steps, b.shr(b.sub(exponent, leastNormal), lostBits));

  if (saturate || APFloat::semanticsHasInf(semantics)) {
    Value isNumber =
        arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, value, value);
    code = b.select(isNumber, code, float8NaN);
  }
  code = b.bitOr(code, b.bitAnd(b.shr(bits, 24), 0x80));
  return b.fromBits(b.resize(code, b.getI8Type()), withElement(type, element));
}

Value mlir::tally::f32ToFloat8Natively(CodeBuilder &b, Value value,
                                       Type element, bool saturate) {
  Value narrow = CastOp::create(b, element, value, /*isUnsigned=*/false,
                                /*saturate=*/true);
  if (saturate)
    return narrow;
  // Halfway past the greatest value. Only in E5M2 does that tie round up.
  bool isE5M2 = isa<Float8E5M2Type>(element);
  Value overflows = arith::CmpFOp::create(
      b, isE5M2 ? arith::CmpFPredicate::OGE : arith::CmpFPredicate::OGT,
      math::AbsFOp::create(b, value),
      b.real(value.getType(), APFloat(isE5M2 ? 61440.0F : 464.0F)));
  return b.fromBits(b.add(b.toBits(narrow), b.resize(overflows, b.getI8Type())),
                    element);
}

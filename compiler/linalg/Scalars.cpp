#include "compiler/linalg/Scalars.h"
#include "dialect/Dialect.h"
#include "dialect/ScalarRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;

Type mlir::tally::getKernelType(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? IntegerType::get(type.getContext(), 64) : element;
}

static Value resize(ImplicitLocOpBuilder &b, Value x, Type type,
                    bool isUnsigned) {
  if (x.getType() == type)
    return x;
  if (x.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return arith::TruncIOp::create(b, type, x);
  if (isUnsigned)
    return arith::ExtUIOp::create(b, type, x);
  return arith::ExtSIOp::create(b, type, x);
}

/// To `arith`, i1 is an integer of one bit. To `tally.cast` it is a truth
/// value.
static Value castNumber(ImplicitLocOpBuilder &b, Value x, Type type,
                        bool isUnsigned) {
  if (x.getType().isInteger(1))
    x = resize(b, x, b.getI8Type(), isUnsigned);
  Type wide = type.isInteger(1) ? b.getI8Type() : type;
  Value result = CastOp::create(b, wide, x, isUnsigned, /*saturate=*/false);
  return resize(b, result, type, isUnsigned);
}

template <typename Extremum>
static Value ignoreNaN(ImplicitLocOpBuilder &b, ValueRange operands) {
  auto orOther = [&](Value x, Value other) -> Value {
    return arith::SelectOp::create(b, math::IsNaNOp::create(b, x), other, x);
  };
  Value left = orOther(operands[0], operands[1]);
  Value right = orOther(operands[1], operands[0]);
  return Extremum::create(b, left, right);
}

static Value convertConstant(ImplicitLocOpBuilder &b, arith::ConstantOp op) {
  Attribute value = op.getValue();
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    value = splat.getSplatValue<Attribute>();
  if (auto integer = dyn_cast<IntegerAttr>(value))
    value = b.getIntegerAttr(getKernelType(op.getType()), integer.getValue());
  auto scalar = dyn_cast<TypedAttr>(value);
  return scalar ? arith::ConstantOp::create(b, scalar) : Value();
}

static bool isTwo(Value exponent) {
  Attribute value;
  if (!matchPattern(exponent, m_Constant(&value)))
    return false;
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getValue().isExactlyValue(2.0);
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer && integer.getValue().trySExtValue() == 2;
}

/// Null if the op needs no replacement, or has none.
static Value replace(ImplicitLocOpBuilder &b, Operation *op, ValueRange x) {
  using namespace arith;
  Type type = getKernelType(op->getResult(0).getType());
  bool isUnsigned =
      isa<DivUIOp, RemUIOp, ShRUIOp, FPToUIOp, UIToFPOp, IndexCastUIOp>(op);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ConstantOp constant) { return convertConstant(b, constant); })
      .Case<DivSIOp, DivUIOp>(
          [&](auto) { return DivOp::create(b, x[0], x[1], isUnsigned); })
      .Case<RemSIOp, RemUIOp>(
          [&](auto) { return RemOp::create(b, x[0], x[1], isUnsigned); })
      .Case([&](ShLIOp) { return ShlOp::create(b, x[0], x[1], isUnsigned); })
      .Case<ShRSIOp, ShRUIOp>(
          [&](auto) { return ShrOp::create(b, x[0], x[1], isUnsigned); })
      .Case<FPToSIOp, FPToUIOp, SIToFPOp, UIToFPOp>(
          [&](auto) { return castNumber(b, x[0], type, isUnsigned); })
      .Case<IndexCastOp, IndexCastUIOp>(
          [&](auto) { return resize(b, x[0], type, isUnsigned); })
      .Case([&](MaxNumFOp) { return ignoreNaN<MaximumFOp>(b, x); })
      .Case([&](MinNumFOp) { return ignoreNaN<MinimumFOp>(b, x); })
      .Case<math::PowFOp, math::FPowIOp>([&](auto) -> Value {
        return isTwo(x[1]) ? MulFOp::create(b, x[0], x[0]) : Value();
      })
      .Default(Value());
}

/// Flags only permit other values, so a kernel's exact ones are still right.
static void dropFlags(Operation *op) {
  using namespace arith;
  MLIRContext *context = op->getContext();
  if (auto fast = dyn_cast<ArithFastMathInterface>(op))
    if (fast.getFastMathFlagsAttr())
      op->setAttr(fast.getFastMathAttrName(),
                  FastMathFlagsAttr::get(context, FastMathFlags::none));
  if (auto wrapping = dyn_cast<ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(
        wrapping.getIntegerOverflowAttrName(),
        IntegerOverflowFlagsAttr::get(context, IntegerOverflowFlags::none));
}

FailureOr<Value> mlir::tally::convertScalarOp(ImplicitLocOpBuilder &b,
                                              Operation *op,
                                              ValueRange operands) {
  b.setLoc(op->getLoc());
  if (Value replacement = replace(b, op, operands))
    return replacement;
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  for (Value result : copy->getResults())
    result.setType(getKernelType(result.getType()));
  dropFlags(copy);
  if (failed(verifyScalarOp(copy)))
    return failure();
  return copy->getResult(0);
}

#include "dialect/ScalarRules.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;

static bool isAllowed(Operation *op) {
  using namespace arith;
  using namespace math;
  return isa<CastOp, CanonicalNaNOp, DivOp, RemOp, ShlOp, ShrOp>(op) ||
         isa<LengthOp>(op) || isOnlyForElements(op) ||
         isa<ConstantOp, SelectOp, BitcastOp, CmpFOp, CmpIOp>(op) ||
         isa<ExtFOp, TruncFOp, ExtSIOp, ExtUIOp, TruncIOp>(op) ||
         isa<AddIOp, SubIOp, MulIOp, AndIOp, OrIOp, XOrIOp, AbsIOp>(op) ||
         isa<MaxSIOp, MaxUIOp, MinSIOp, MinUIOp>(op) ||
         isa<AddFOp, SubFOp, MulFOp, DivFOp, NegFOp, FmaOp, SqrtOp>(op) ||
         isa<MaximumFOp, MinimumFOp, AbsFOp, CopySignOp>(op) ||
         isa<FloorOp, CeilOp, TruncOp, RoundEvenOp>(op) ||
         isa<ExpOp, LogOp, TanhOp, RsqrtOp>(op) ||
         isa<IsNaNOp, IsInfOp, IsFiniteOp>(op);
}

/// Why an op is refused, and what to write in its place.
static StringRef explainRefusal(Operation *op) {
  using namespace arith;
  return TypeSwitch<Operation *, StringRef>(op)
      .Case<DivSIOp, DivUIOp>(
          [](auto) { return "is undefined for a zero divisor; use tally.div"; })
      .Case<RemSIOp, RemUIOp>(
          [](auto) { return "is undefined for a zero divisor; use tally.rem"; })
      .Case([](ShLIOp) {
        return "is undefined for an oversize amount; use tally.shl";
      })
      .Case<ShRSIOp, ShRUIOp>([](auto) {
        return "is undefined for an oversize amount; use tally.shr";
      })
      .Case<FPToSIOp, FPToUIOp>(
          [](auto) { return "is undefined out of range; use tally.cast"; })
      .Case<SIToFPOp, UIToFPOp>([](auto) {
        return "lets folding skip a later rounding; use tally.cast";
      })
      .Case<MaxNumFOp, MinNumFOp>([](auto) {
        return "leaves the sign of a zero open; use arith.maximumf or "
               "arith.minimumf";
      })
      .Default(StringRef(
          "is not among the ops that give the same bits on every target"));
}

static LogicalResult verifyNoFlags(Operation *op) {
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op)) {
    arith::FastMathFlagsAttr flags = fast.getFastMathFlagsAttr();
    if (flags && flags.getValue() != arith::FastMathFlags::none)
      return op->emitOpError("has the fast-math flags '")
             << stringifyFastMathFlags(flags.getValue())
             << "', but a kernel's arithmetic is exact IEEE 754";
  }
  if (auto wrapping = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    if (wrapping.hasNoSignedWrap() || wrapping.hasNoUnsignedWrap())
      return op->emitOpError(
          "has overflow flags, but a kernel's integers wrap");
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    if (narrowing.getRoundingmode())
      return op->emitOpError(
          "has a rounding mode, but a kernel always rounds to nearest even");
  return success();
}

LogicalResult CastOp::verify() {
  if (getSaturate() && !isa<FloatType>(getElementTypeOrSelf(getType())))
    return emitOpError("takes `saturate` only for a float result; a cast from "
                       "a float to an integer always saturates");
  return success();
}

LogicalResult tally::verifyScalarOp(Operation *op) {
  if (!isAllowed(op))
    return op->emitOpError(explainRefusal(op));
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes())))
    if (!isScalarType(type))
      return op->emitOpError("uses the type ")
             << type
             << (isa<TensorType>(type)
                     ? "; apply it to elements, inside a tally.map"
                     : "; a kernel computes with i1, i8 to i64, f8E4M3FN, "
                       "f8E5M2, f16, bf16, f32 and f64");
  return verifyNoFlags(op);
}

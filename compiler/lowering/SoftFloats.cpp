#include "compiler/lowering/SoftFloats.h"
#include "compiler/lowering/Casts.h"
#include "compiler/lowering/Float8.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tally;

static constexpr int64_t highHalf = 0xFFFF0000;
static constexpr unsigned maxPairedDepth = 16;

static bool isArithmetic(Operation *op) {
  using namespace arith;
  using namespace math;
  return isa<AddFOp, SubFOp, MulFOp, DivFOp, NegFOp, AbsFOp, SqrtOp, FloorOp,
             CeilOp, TruncOp, RoundEvenOp>(op);
}

template <typename From, typename To>
static bool isConversion(Operation *op) {
  auto cast = dyn_cast<CastOp>(op);
  return (cast ? !cast.getSaturate()
               : isa<arith::ExtFOp, arith::TruncFOp>(op)) &&
         isa<From>(getElementTypeOrSelf(op->getOperand(0))) &&
         isa<To>(getElementTypeOrSelf(op->getResult(0)));
}

static Value cloneAs(CodeBuilder &b, Operation *op, ValueRange operands,
                     Type type) {
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  return copy->getResult(0);
}

/// Whether only this value uses the arithmetic that leads to it from widened
/// bf16 vectors and scalars.
static bool comesFromBF16(Value value, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || depth > maxPairedDepth)
    return false;
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
    return broadcast.getSourceType().isF32();
  if (isConversion<BFloat16Type, Float32Type>(op))
    return true;
  return isArithmetic(op) && !value.hasNUsesOrMore(2) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return comesFromBF16(operand, depth + 1);
         });
}

/// Computes the even or the odd slots of such a value. A 32-bit word holds two
/// bf16, and one shift or mask makes an f32 of either.
///
/// No NaN on the way has bits in its low half, so rounding needs no test for
/// one: a machine passes on an operand's NaN, or makes the canonical one.
static Value computeHalfOfSlots(CodeBuilder &b, Value value, bool odd) {
  Operation *op = value.getDefiningOp();
  unsigned slots = getSlots(value.getType()) / 2;
  Type type = withSlots(b.getF32Type(), slots);
  Value first = op->getOperand(0);
  if (isa<vector::BroadcastOp>(op)) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(first);
    return b.broadcast(CanonicalNaNOp::create(b, first), slots);
  }
  if (!isArithmetic(op)) {
    Value words =
        vector::BitCastOp::create(b, getBitsType(type), b.toBits(first));
    return b.fromBits(odd ? b.bitAnd(words, highHalf) : b.shl(words, 16), type);
  }
  Values operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return computeHalfOfSlots(b, operand, odd);
  });
  return cloneAs(b, op, operands, type);
}

static Value narrowToSoftBF16(CodeBuilder &b, Value wide) {
  Type type = withElement(wide.getType(), b.getBF16Type());
  if (getSlots(type) < 4 || !comesFromBF16(wide))
    return CastOp::create(b, type, wide);
  Value even = roundToHighHalf(b, computeHalfOfSlots(b, wide, false));
  Value odd = roundToHighHalf(b, computeHalfOfSlots(b, wide, true));
  Value words = b.bitOr(b.shr(even, 16), b.bitAnd(odd, highHalf));
  return b.fromBits(vector::BitCastOp::create(b, getBitsType(type), words),
                    type);
}

static bool needsF32(Operation *op, bool softBF16) {
  using namespace math;
  if (isa<ExpOp, LogOp, TanhOp, RsqrtOp>(op))
    return getBitWidth(op->getResult(0).getType()) < 32;
  // A GPU widens fp8 faster than it compares bytes.
  if (isa<arith::MinimumFOp, arith::MaximumFOp>(op))
    return !softBF16 && isFloat8(op->getResult(0).getType());
  if (!isArithmetic(op) && !isa<arith::CmpFOp>(op))
    return false;
  Type element = getElementTypeOrSelf(op->getOperand(0));
  if (isFloat8(element))
    return !isa<arith::NegFOp, AbsFOp>(op); // Cheaper on the bits.
  return softBF16 && element.isBF16();
}

/// f32 has over twice the precision, so for an op that rounds correctly, the
/// second rounding changes nothing.
static Value widenAndCompute(CodeBuilder &b, Operation *op, bool softBF16) {
  Type wide = withElement(op->getOperand(0).getType(), b.getF32Type());
  Values operands =
      llvm::map_to_vector(op->getOperands(), [&](Value x) -> Value {
        return CastOp::create(b, wide, x);
      });
  Type type = op->getResult(0).getType();
  if (isa<arith::CmpFOp>(op))
    return cloneAs(b, op, operands, type);
  Value result = cloneAs(b, op, operands, wide);
  if (softBF16 && getElementTypeOrSelf(type).isBF16())
    return narrowToSoftBF16(b, result);
  return CastOp::create(b, type, result);
}

void mlir::tally::computeInF32(Operation *op, bool softBF16) {
  CodeBuilder b(op->getLoc(), op);
  Value result;
  if (softBF16 && isConversion<Float32Type, BFloat16Type>(op))
    result = narrowToSoftBF16(b, op->getOperand(0));
  else if (needsF32(op, softBF16))
    result = widenAndCompute(b, op, softBF16);
  else
    return;
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

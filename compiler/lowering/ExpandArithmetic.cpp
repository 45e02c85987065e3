#include "compiler/lowering/Casts.h"
#include "compiler/lowering/ElementaryFunctions.h"
#include "compiler/lowering/Float8.h"
#include "compiler/lowering/Passes.h"
#include "compiler/lowering/SoftFloats.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tally {
#define GEN_PASS_DEF_EXPANDARITHMETIC
#include "compiler/lowering/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;
using arith::CmpFOp;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {

/// Builds replacements directly. The rewrite drivers would also fold, and
/// upstream's folds do not keep every rounding.
class Expander {
public:
  Expander(Operation *op, bool softHalves, bool nativeFloat8)
      : b(op->getLoc(), op), casts(b, softHalves, nativeFloat8),
        softHalves(softHalves) {}

  /// Gives null if `op` can stay.
  Value expand(Operation *op) {
    using namespace arith;
    using namespace math;
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](CastOp cast) {
          return casts.cast(cast.getInput(), getElementTypeOrSelf(cast),
                            cast.getIsUnsigned(), cast.getSaturate());
        })
        .Case<ExtFOp, TruncFOp>([&](auto cast) {
          return casts.cast(cast.getIn(), getElementTypeOrSelf(cast));
        })
        .Case<DivOp, RemOp>([&](auto div) {
          return divide(div.getLhs(), div.getRhs(), div.getIsUnsigned(),
                        isa<RemOp>(op));
        })
        .Case([&](ShlOp shift) { return shiftLeft(shift); })
        .Case([&](ShrOp shift) { return shiftRight(shift); })
        .Case([&](IsNaNOp test) { return isNaN(test.getOperand()); })
        .Case([&](IsInfOp test) { return isInf(test.getOperand()); })
        .Case([&](IsFiniteOp test) { return isFinite(test.getOperand()); })
        .Case<NegFOp, AbsFOp>([&](auto) { return setFloat8Sign(op); })
        .Case([&](CanonicalNaNOp pin) { return canonicalNaN(pin.getInput()); })
        .Case([&](CopySignOp copy) { return copySign(copy); })
        .Case<MaximumFOp, MinimumFOp>([&](auto pick) {
          return pickOnBits(pick.getLhs(), pick.getRhs(), isa<MaximumFOp>(op));
        })
        .Case([&](FmaOp fma) { return narrowFma(fma); })
        .Case([&](ExpOp exp) { return emitExp(b, exp.getOperand()); })
        .Case([&](LogOp log) { return emitLog(b, log.getOperand()); })
        .Case([&](TanhOp tanh) { return emitTanh(b, tanh.getOperand()); })
        .Case([&](RsqrtOp rsqrt) { return emitRsqrt(b, rsqrt.getOperand()); })
        .Case([&](ConstantOp constant) { return constantAsBits(constant); })
        .Default(Value());
  }

private:
  /// Whether floats of this type are compared as integers.
  bool isSoft(Type type) const {
    return isFloat8(type) || (softHalves && getBitWidth(type) == 16);
  }

  Value divide(Value x, Value y, bool isUnsigned, bool wantRemainder) {
    Type type = x.getType();
    Value byZero = b.equal(y, 0), traps = byZero;
    if (!isUnsigned) {
      Value least =
          b.integer(type, APInt::getSignedMinValue(getBitWidth(type)));
      traps = b.bitOr(byZero, b.bitAnd(b.equal(x, least), b.equal(y, -1)));
    }
    // Dividing the least value by 1 gives what dividing it by -1 should.
    Value divisor = b.select(traps, b.integer(type, 1), y);
    Value quotient = isUnsigned ? Value(arith::DivUIOp::create(b, x, divisor))
                                : Value(arith::DivSIOp::create(b, x, divisor));
    if (wantRemainder)
      return b.sub(x, b.mul(quotient, y));
    return b.select(byZero, b.integer(type, -1), quotient);
  }

  Value clampAmount(Value amount) {
    return b.min(amount, getBitWidth(amount.getType()) - 1);
  }

  Value zeroIfOversize(Value shifted, Value amount) {
    return b.select(b.less(amount, getBitWidth(amount.getType())), shifted, 0);
  }

  Value shiftLeft(ShlOp op) {
    return zeroIfOversize(b.shl(op.getLhs(), clampAmount(op.getRhs())),
                          op.getRhs());
  }

  Value shiftRight(ShrOp op) {
    Value amount = clampAmount(op.getRhs());
    if (!op.getIsUnsigned())
      return b.shrSigned(op.getLhs(), amount);
    return zeroIfOversize(b.shr(op.getLhs(), amount), op.getRhs());
  }

  Value magnitudeBits(Value x) {
    Value bits = b.toBits(x);
    unsigned width = getBitWidth(x.getType());
    return b.bitAnd(bits,
                    b.integer(bits.getType(), APInt::getSignedMaxValue(width)));
  }

  Value compareSize(Value x, const APFloat &limit, CmpFPredicate asFloats,
                    CmpIPredicate asBits) {
    Type type = x.getType();
    if (isSoft(type))
      return b.compare(asBits, magnitudeBits(x),
                       limit.bitcastToAPInt().getSExtValue());
    Value size = math::AbsFOp::create(b, x);
    return CmpFOp::create(b, asFloats, size, b.real(type, limit));
  }

  /// The greatest value is infinity in every type but E4M3FN.
  Value isNaN(Value x) {
    return compareSize(x, getGreatest(x.getType()), CmpFPredicate::UNO,
                       CmpIPredicate::sgt);
  }

  // LLVM makes several integer tests of a comparison with infinity, so these
  // compare with the largest finite value.

  Value isInf(Value x) {
    APFloat greatest = getGreatest(x.getType());
    if (greatest.isFinite())
      return b.zero(withElement(x.getType(), b.getI1Type()));
    APFloat largest = APFloat::getLargest(greatest.getSemantics());
    return compareSize(x, isSoft(x.getType()) ? greatest : largest,
                       CmpFPredicate::OGT, CmpIPredicate::eq);
  }

  Value isFinite(Value x) {
    return compareSize(x, APFloat::getLargest(getSemantics(x.getType())),
                       CmpFPredicate::OLE, CmpIPredicate::sle);
  }

  Value setFloat8Sign(Operation *op) {
    Value x = op->getOperand(0);
    if (!isFloat8(x.getType()))
      return {};
    Value bits =
        isa<math::AbsFOp>(op) ? magnitudeBits(x) : b.bitXor(b.toBits(x), 0x80);
    return b.fromBits(bits, x.getType());
  }

  Value canonicalNaN(Value x) {
    Value bits = b.toBits(x);
    Value quiet =
        b.integer(bits.getType(),
                  APFloat::getQNaN(getSemantics(x.getType())).bitcastToAPInt());
    return b.fromBits(b.select(isNaN(x), quiet, bits), x.getType());
  }

  /// On bits, because converting a narrow NaN on the way can lose its sign.
  Value copySign(math::CopySignOp op) {
    Value sign = getSignBit(b, op.getRhs());
    return b.fromBits(b.bitOr(sign, magnitudeBits(op.getLhs())), op.getType());
  }

  Value pickOnBits(Value x, Value y, bool greater) {
    if (!isSoft(x.getType()))
      return {};
    Value xOrder = toOrderedBits(b, x, greater);
    Value yOrder = toOrderedBits(b, y, greater);
    Value takeX = b.compare(greater ? CmpIPredicate::sgt : CmpIPredicate::slt,
                            xOrder, yOrder);
    return b.fromBits(b.select(takeX, b.toBits(x), b.toBits(y)), x.getType());
  }

  /// The product is exact in the wide type, and the sum is rounded to odd with
  /// the help of its exact error (Knuth's two-sum).
  Value narrowFma(math::FmaOp op) {
    Type element = getElementTypeOrSelf(op.getType());
    if (getBitWidth(element) >= 32)
      return {};
    Type wide = element.isBF16() ? Type(b.getF64Type()) : b.getF32Type();
    auto add = [&](Value x, Value y) { return arith::AddFOp::create(b, x, y); };
    auto sub = [&](Value x, Value y) { return arith::SubFOp::create(b, x, y); };
    Value x = casts.cast(op.getA(), wide), y = casts.cast(op.getB(), wide);
    Value addend = casts.cast(op.getC(), wide);
    Value product = arith::MulFOp::create(b, x, y);
    Value sum = add(product, addend);
    Value addendPart = sub(sum, product);
    Value productError = sub(product, sub(sum, addendPart));
    Value error = add(productError, sub(addend, addendPart));

    Value inexact =
        CmpFOp::create(b, CmpFPredicate::ONE, error, b.zero(sum.getType()));
    Value bits = b.toBits(sum);
    Value overshot =
        b.shr(b.bitXor(bits, b.toBits(error)), getBitWidth(wide) - 1);
    Value odd = b.select(inexact, b.bitOr(b.sub(bits, overshot), 1), bits);
    return casts.cast(b.fromBits(odd, sum.getType()), element);
  }

  /// For the types that reach LLVM as integers.
  Value constantAsBits(arith::ConstantOp op) {
    Type element = getElementTypeOrSelf(op.getType());
    bool isHeldAsBits = isFloat8(element) || (softHalves && element.isBF16());
    APFloat value(0.0);
    if (!isHeldAsBits || !matchPattern(op.getValue(), m_ConstantFloat(&value)))
      return {};
    return b.fromBits(
        b.integer(getBitsType(op.getType()), value.bitcastToAPInt()),
        op.getType());
  }

  CodeBuilder b;
  CastEmitter casts;
  bool softHalves;
};

struct ExpandArithmeticPass
    : mlir::tally::impl::ExpandArithmeticBase<ExpandArithmeticPass> {
  using Base::Base;

  void runOnOperation() override {
    for (Operation &root :
         llvm::make_early_inc_range(getOperation().getOps())) {
      // A kernel's verifier refuses some of what this pass emits.
      if (isa<KernelOp>(root))
        continue;
      root.walk([&](Operation *op) { computeInF32(op, softHalves); });
      root.walk([&](Operation *op) {
        if (Value replacement =
                Expander(op, softHalves, nativeFloat8).expand(op)) {
          op->getResult(0).replaceAllUsesWith(replacement);
          op->erase();
        }
      });
    }
  }
};

} // namespace

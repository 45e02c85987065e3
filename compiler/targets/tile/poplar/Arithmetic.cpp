#include "compiler/targets/tile/poplar/Arithmetic.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;
using namespace mlir::tally::poplar;
using arith::CmpFPredicate;
using arith::CmpIPredicate;
using MaybeExpr = std::optional<Expr>;

static std::optional<APInt> getConstant(Value value) {
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)))
    return constant;
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

/// A bound on the bits that `value` needs, from the ops not far above it.
static unsigned countActiveBits(Value value, unsigned depth = 8) {
  using namespace arith;
  unsigned width = getWidth(value.getType());
  if (std::optional<APInt> constant = getConstant(value))
    return constant->getActiveBits();
  if (depth == 0)
    return width;
  auto bitsOf = [&](Value v) { return countActiveBits(v, depth - 1); };
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return std::max(bitsOf(loop.getLowerBound()), bitsOf(loop.getUpperBound()));
  Operation *op = value.getDefiningOp();
  if (!op)
    return width;
  auto bitsAt = [&](unsigned i) { return bitsOf(op->getOperand(i)); };
  return std::min(
      width,
      TypeSwitch<Operation *, unsigned>(op)
          .Case<IdOp, SpanCountOp, SpanOp>([](auto) { return 32; })
          .Case<ExtUIOp, TruncIOp, ShRUIOp, DivUIOp>(
              [&](auto) { return bitsAt(0); })
          .Case<AndIOp, MinUIOp>(
              [&](auto) { return std::min(bitsAt(0), bitsAt(1)); })
          .Case([&](AddIOp) { return std::max(bitsAt(0), bitsAt(1)) + 1; })
          .Case([&](MulIOp) { return bitsAt(0) + bitsAt(1); })
          .Case([&](SelectOp) { return std::max(bitsAt(1), bitsAt(2)); })
          .Default(width));
}

static bool isNonNegative(const Operand &x) {
  return countActiveBits(x.value) < getWidth(x.value.getType());
}

static Expr castToSigned(const Operand &x) {
  if (x.value.getType().isInteger(1))
    return prefix("-", call("int", x.expr));
  return call(getTypeName(x.value.getType()).drop_front(), x.expr.plain());
}

/// The same, but a small constant is a plain `int`.
static Expr asSigned(const Operand &x) {
  std::optional<APInt> constant = getConstant(x.value);
  if (constant && constant->isSignedIntN(16))
    return {std::to_string(constant->getSExtValue())};
  return castToSigned(x);
}

/// Cuts any integer to `type`.
static Expr truncate(Type type, const Expr &expr) {
  if (type.isInteger(1))
    return binary(binary(expr, "&", {"1"}), "!=", {"0"});
  return convert(type, expr);
}

/// C++ computes on narrow integers as `int`, which does not wrap with them.
static Expr wrap(Type type, const Expr &expr) {
  return getWidth(type) < 32 ? truncate(type, expr) : expr;
}

Expr poplar::compareIntegers(CmpIPredicate predicate, const Operand &lhs,
                             const Operand &rhs) {
  static constexpr StringLiteral symbols[] = {"==", "!=", "<",  "<=", ">",
                                              ">=", "<",  "<=", ">",  ">="};
  StringRef symbol = symbols[static_cast<size_t>(predicate)];
  bool isSigned =
      predicate >= CmpIPredicate::slt && predicate <= CmpIPredicate::sge;
  if (isSigned && !(isNonNegative(lhs) && isNonNegative(rhs)))
    return binary(asSigned(lhs), symbol, asSigned(rhs));
  return binary(lhs.expr.plain(), symbol, rhs.expr.plain());
}

static MaybeExpr spellLogic(Operation *op, ArrayRef<Operand> x) {
  using namespace arith;
  return TypeSwitch<Operation *, MaybeExpr>(op)
      .Case<AndIOp, MulIOp, MinUIOp, MaxSIOp>(
          [&](auto) { return binary(x[0].expr, "&&", x[1].expr); })
      .Case<OrIOp, MaxUIOp, MinSIOp>(
          [&](auto) { return binary(x[0].expr, "||", x[1].expr); })
      .Case<XOrIOp, AddIOp, SubIOp>([&](auto) {
        return matchPattern(x[1].value, m_One())
                   ? logicalNot(x[0].expr)
                   : binary(x[0].expr, "!=", x[1].expr);
      })
      .Case([&](math::AbsIOp) { return x[0].expr; })
      .Default(std::nullopt);
}

static MaybeExpr spellInteger(Operation *op, ArrayRef<Operand> x) {
  using namespace arith;
  Type type = op->getResult(0).getType();
  StringRef name = getTypeName(type);
  auto infix = [&](StringRef symbol) {
    return binary(x[0].expr, symbol, x[1].expr.plain());
  };
  auto signedInfix = [&](StringRef symbol, const Expr &rhs) {
    return truncate(type, binary(castToSigned(x[0]), symbol, rhs));
  };
  auto pick = [&](StringRef function) {
    return call(function + "<" + name + ">",
                {x[0].expr.plain(), x[1].expr.plain()});
  };
  auto signedPick = [&](StringRef function) {
    return convert(type, call(function + "<" + name.drop_front() + ">",
                              {asSigned(x[0]), asSigned(x[1])}));
  };
  return TypeSwitch<Operation *, MaybeExpr>(op)
      .Case([&](AddIOp) { return wrap(type, infix("+")); })
      .Case([&](SubIOp) { return wrap(type, infix("-")); })
      .Case([&](MulIOp) {
        // The product of two promoted 16-bit numbers can overflow `int`.
        if (type.isInteger(16))
          return wrap(type,
                      binary(call("uint32_t", x[0].expr), "*", x[1].expr));
        return wrap(type, infix("*"));
      })
      .Case([&](AndIOp) { return infix("&"); })
      .Case([&](OrIOp) { return infix("|"); })
      .Case([&](XOrIOp) { return infix("^"); })
      .Case([&](DivUIOp) { return infix("/"); })
      .Case([&](RemUIOp) { return infix("%"); })
      .Case([&](ShLIOp) { return wrap(type, infix("<<")); })
      .Case([&](ShRUIOp) { return infix(">>"); })
      .Case([&](DivSIOp) { return signedInfix("/", asSigned(x[1])); })
      .Case([&](RemSIOp) { return signedInfix("%", asSigned(x[1])); })
      .Case([&](ShRSIOp) { return signedInfix(">>", x[1].expr.plain()); })
      .Case([&](MinUIOp) { return pick("std::min"); })
      .Case([&](MaxUIOp) { return pick("std::max"); })
      .Case([&](MinSIOp) { return signedPick("std::min"); })
      .Case([&](MaxSIOp) { return signedPick("std::max"); })
      .Case([&](math::AbsIOp) {
        return conditional(binary(asSigned(x[0]), "<", {"0"}),
                           wrap(type, prefix("-", x[0].expr)), x[0].expr);
      })
      .Default(std::nullopt);
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

// Halves are computed on as floats and rounded after each op. A float has over
// twice their precision, so rounding twice gives what rounding once would.

static Expr asFloat(const Operand &x) {
  if (x.value.getType().isF32())
    return x.expr;
  APFloat constant(0.0);
  if (matchPattern(x.value, m_ConstantFloat(&constant)) && constant.isFinite())
    return floatLiteral(constant.convertToFloat());
  return call("float", x.expr);
}

static Expr roundTo(Type type, const Expr &expr) {
  return type.isF32() ? expr : convert(type, expr);
}

static Expr compareFloats(CmpFPredicate predicate, const Expr &a,
                          const Expr &b) {
  switch (predicate) {
  case CmpFPredicate::AlwaysFalse:
    return {"false"};
  case CmpFPredicate::OEQ:
    return binary(a, "==", b);
  case CmpFPredicate::UNE:
    return binary(a, "!=", b);
  case CmpFPredicate::OLT:
    return binary(a, "<", b);
  case CmpFPredicate::OLE:
    return binary(a, "<=", b);
  case CmpFPredicate::OGT:
    return binary(a, ">", b);
  case CmpFPredicate::OGE:
    return binary(a, ">=", b);
  case CmpFPredicate::ONE:
    return call("std::islessgreater", {a, b});
  case CmpFPredicate::UNO:
    return a.text == b.text ? call("std::isnan", a)
                            : call("std::isunordered", {a, b});
  case CmpFPredicate::AlwaysTrue:
    return {"true"};
  case CmpFPredicate::ORD:
    return logicalNot(compareFloats(CmpFPredicate::UNO, a, b));
  case CmpFPredicate::UEQ:
    return logicalNot(compareFloats(CmpFPredicate::ONE, a, b));
  case CmpFPredicate::ULT:
    return logicalNot(binary(a, ">=", b));
  case CmpFPredicate::ULE:
    return logicalNot(binary(a, ">", b));
  case CmpFPredicate::UGT:
    return logicalNot(binary(a, "<=", b));
  case CmpFPredicate::UGE:
    return logicalNot(binary(a, "<", b));
  }
  llvm_unreachable("unknown predicate");
}

/// An op on floats, before its result is rounded to its type.
static MaybeExpr spellFloat(Operation *op, ArrayRef<Expr> x, Helpers &helpers) {
  using namespace arith;
  using namespace math;
  return TypeSwitch<Operation *, MaybeExpr>(op)
      .Case([&](AddFOp) { return binary(x[0], "+", x[1]); })
      .Case([&](SubFOp) { return binary(x[0], "-", x[1]); })
      .Case([&](MulFOp) { return binary(x[0], "*", x[1]); })
      .Case([&](DivFOp) { return binary(x[0], "/", x[1]); })
      .Case([&](NegFOp) { return prefix("-", x[0]); })
      .Case([&](MinimumFOp) { return helpers.minimum(x[0], x[1]); })
      .Case([&](MaximumFOp) { return helpers.maximum(x[0], x[1]); })
      .Case([&](AbsFOp) { return call("std::fabs", x); })
      .Case([&](SqrtOp) { return call("std::sqrt", x); })
      .Case([&](FloorOp) { return call("std::floor", x); })
      .Case([&](CeilOp) { return call("std::ceil", x); })
      .Case([&](TruncOp) { return call("std::trunc", x); })
      .Case([&](RoundEvenOp) { return call("std::nearbyint", x); })
      .Case([&](FmaOp fma) -> MaybeExpr {
        // This one would round twice with effect.
        if (!fma.getType().isF32())
          return std::nullopt;
        return call("std::fma", x);
      })
      .Case([&](IsNaNOp) { return call("std::isnan", x); })
      .Case([&](IsInfOp) { return call("std::isinf", x); })
      .Case([&](IsFiniteOp) { return call("std::isfinite", x); })
      .Case([&](CmpFOp compare) {
        return compareFloats(compare.getPredicate(), x[0], x[1]);
      })
      .Case<ExtFOp, TruncFOp>([&](auto) { return x[0]; })
      .Default(std::nullopt);
}

//===----------------------------------------------------------------------===//
// Ops on any type
//===----------------------------------------------------------------------===//

static Expr spellConstant(arith::ConstantOp op, Helpers &helpers) {
  if (std::optional<APInt> integer = getConstant(op))
    return integerLiteral(*integer);
  APFloat value = cast<FloatAttr>(op.getValue()).getValue();
  if (value.isFinite())
    return {roundTo(op.getType(), floatLiteral(value.convertToFloat())).text};
  Expr bits = integerLiteral(value.bitcastToAPInt());
  return {helpers
              .bitCast(op.getType(),
                       op.getType().isF16() ? call("uint16_t", bits) : bits)
              .text};
}

static Expr resize(Type type, const Operand &x, bool isSigned) {
  unsigned from = getWidth(x.value.getType()), to = getWidth(type);
  if (to == from)
    return x.expr;
  if (to < from)
    return truncate(type, x.expr.plain());
  if (isSigned && !isNonNegative(x))
    return convert(type, asSigned(x));
  return from == 1 ? convert(type, x.expr) : widen(type, x.expr);
}

static Expr spellBitCast(Type type, const Operand &x, Helpers &helpers) {
  Type from = x.value.getType();
  // A narrow integer may have been promoted on its way here.
  bool isPromoted = from.isInteger(16) &&
                    (x.expr.form > Form::Postfix || getConstant(x.value));
  return helpers.bitCast(type, isPromoted ? convert(from, x.expr) : x.expr);
}

static MaybeExpr spellByType(Operation *op, ArrayRef<Operand> x,
                             Helpers &helpers) {
  Type type = op->getResult(0).getType();
  if (x.empty())
    return std::nullopt;
  if (isa<FloatType>(x[0].value.getType())) {
    MaybeExpr exact = spellFloat(op, llvm::map_to_vector(x, asFloat), helpers);
    return exact && isa<FloatType>(type) ? roundTo(type, *exact) : exact;
  }
  if (type.isInteger(1))
    if (MaybeExpr logic = spellLogic(op, x))
      return logic;
  return spellInteger(op, x);
}

MaybeExpr poplar::spellArithmetic(Operation *op, ArrayRef<Operand> x,
                                  Helpers &helpers) {
  using namespace arith;
  Type type = op->getResult(0).getType();
  return TypeSwitch<Operation *, MaybeExpr>(op)
      .Case([&](ConstantOp value) { return spellConstant(value, helpers); })
      .Case([&](SelectOp) {
        return conditional(x[0].expr, x[1].expr, x[2].expr);
      })
      .Case([&](CmpIOp compare) {
        return compareIntegers(compare.getPredicate(), x[0], x[1]);
      })
      .Case([&](BitcastOp) { return spellBitCast(type, x[0], helpers); })
      .Case<ExtUIOp, TruncIOp, IndexCastUIOp>(
          [&](auto) { return resize(type, x[0], /*isSigned=*/false); })
      .Case<ExtSIOp, IndexCastOp>(
          [&](auto) { return resize(type, x[0], /*isSigned=*/true); })
      .Case([&](UIToFPOp) { return roundTo(type, call("float", x[0].expr)); })
      .Case([&](SIToFPOp) {
        return roundTo(type, call("float", asSigned(x[0])));
      })
      .Case([&](FPToUIOp) { return convert(type, asFloat(x[0])); })
      .Case([&](FPToSIOp) {
        StringRef name =
            type.isInteger(1) ? "int" : getTypeName(type).drop_front();
        return truncate(type, call(name, asFloat(x[0])));
      })
      .Default([&](Operation *) { return spellByType(op, x, helpers); });
}

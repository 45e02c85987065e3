#include "compiler/builder/KernelBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tally;
using namespace mlir::arith;
using ::tally::DTypeKind;

static std::pair<Expr, Expr> unify(const Term &a, const Term &b) {
  Expr like = a.expr ? *a.expr : b.expr.value();
  auto toExpr = [&](const Term &term) {
    assert((!term.expr || term.expr->dtype == like.dtype) && "mixed types");
    return term.expr ? *term.expr
                     : like.kernel->constant(like.dtype, term.literal);
  };
  return {toExpr(a), toExpr(b)};
}

template <typename Op>
static Expr unary(Expr x, DType result) {
  KernelBuilder &k = *x.kernel;
  return {&k, Op::create(k.after({x}), x.value), result};
}

template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
static Expr binary(const Term &lhs, const Term &rhs) {
  auto [a, b] = unify(lhs, rhs);
  ImplicitLocOpBuilder &builder = a.kernel->after({a, b});
  if (isFloat(a.dtype))
    a.value = FloatOp::create(builder, a.value, b.value);
  else if (kindOf(a.dtype) == DTypeKind::Signed)
    a.value = SignedOp::create(builder, a.value, b.value);
  else
    a.value = UnsignedOp::create(builder, a.value, b.value);
  return a;
}

static Expr compare(const Term &lhs, const Term &rhs, CmpFPredicate ifFloat,
                    CmpIPredicate ifSigned, CmpIPredicate ifUnsigned) {
  auto [a, b] = unify(lhs, rhs);
  ImplicitLocOpBuilder &builder = a.kernel->after({a, b});
  if (isFloat(a.dtype))
    return {a.kernel, CmpFOp::create(builder, ifFloat, a.value, b.value),
            DType::Bool};
  bool isSigned = kindOf(a.dtype) == DTypeKind::Signed;
  return {a.kernel,
          CmpIOp::create(builder, isSigned ? ifSigned : ifUnsigned, a.value,
                         b.value),
          DType::Bool};
}

template <typename Op>
static Expr classify(Expr x, bool ifInteger) {
  return isFloat(x.dtype) ? unary<Op>(x, DType::Bool)
                          : x.kernel->constant(DType::Bool, ifInteger);
}

Expr Expr::as(DType to) const {
  if (kernel->getType(to) == value.getType())
    return {kernel, value, to};
  bool isUnsigned = kindOf(isFloat(dtype) ? to : dtype) == DTypeKind::Unsigned;
  return {kernel,
          CastOp::create(kernel->after({*this}), kernel->getType(to), value,
                         isUnsigned),
          to};
}

Expr mlir::tally::operator+(Term a, Term b) {
  return binary<AddFOp, AddIOp>(a, b);
}
Expr mlir::tally::operator-(Term a, Term b) {
  return binary<SubFOp, SubIOp>(a, b);
}
Expr mlir::tally::operator*(Term a, Term b) {
  return binary<MulFOp, MulIOp>(a, b);
}
Expr mlir::tally::operator&(Term a, Term b) {
  return binary<AndIOp, AndIOp>(a, b);
}
Expr mlir::tally::operator|(Term a, Term b) {
  return binary<OrIOp, OrIOp>(a, b);
}
Expr mlir::tally::operator!(Expr flag) {
  return binary<XOrIOp, XOrIOp>(flag, 1);
}

Expr mlir::tally::operator/(Term a, Term b) {
  Expr quotient = binary<DivFOp, DivOp>(a, b);
  if (auto div = quotient.value.getDefiningOp<DivOp>())
    div.setIsUnsigned(kindOf(quotient.dtype) == DTypeKind::Unsigned);
  return quotient;
}

Expr mlir::tally::operator==(Term a, Term b) {
  return compare(a, b, CmpFPredicate::OEQ, CmpIPredicate::eq,
                 CmpIPredicate::eq);
}
Expr mlir::tally::operator!=(Term a, Term b) {
  return compare(a, b, CmpFPredicate::UNE, CmpIPredicate::ne,
                 CmpIPredicate::ne);
}
Expr mlir::tally::operator<(Term a, Term b) {
  return compare(a, b, CmpFPredicate::OLT, CmpIPredicate::slt,
                 CmpIPredicate::ult);
}
Expr mlir::tally::operator<=(Term a, Term b) {
  return compare(a, b, CmpFPredicate::OLE, CmpIPredicate::sle,
                 CmpIPredicate::ule);
}

Expr mlir::tally::minimum(Term a, Term b) {
  return binary<MinimumFOp, MinSIOp, MinUIOp>(a, b);
}
Expr mlir::tally::maximum(Term a, Term b) {
  return binary<MaximumFOp, MaxSIOp, MaxUIOp>(a, b);
}

Expr mlir::tally::select(Expr condition, Term ifTrue, Term ifFalse) {
  auto [a, b] = unify(ifTrue, ifFalse);
  a.value = SelectOp::create(a.kernel->after({condition, a, b}),
                             condition.value, a.value, b.value);
  return a;
}

Expr mlir::tally::abs(Expr x) { return unary<math::AbsFOp>(x, x.dtype); }
Expr mlir::tally::sqrt(Expr x) { return unary<math::SqrtOp>(x, x.dtype); }
Expr mlir::tally::isNaN(Expr x) { return classify<math::IsNaNOp>(x, false); }
Expr mlir::tally::isInf(Expr x) { return classify<math::IsInfOp>(x, false); }
Expr mlir::tally::isFinite(Expr x) {
  return classify<math::IsFiniteOp>(x, true);
}

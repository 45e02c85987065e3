// The scalar ops.

#include "compiler/builder/Graph.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace tally::detail;
using namespace mlir::arith;
using mlir::ImplicitLocOpBuilder;
using mlir::Type;
using mlir::ValueRange;
namespace ir = mlir::tally;
namespace math = mlir::math;

namespace tally {
namespace {

/// The op for each kind of type, or none.
struct Ops {
  Emitter floats = {}, ifSigned = {}, ifUnsigned = {}, bools = {};

  const Emitter &of(DType dtype) const {
    switch (kindOf(dtype)) {
    case DTypeKind::Float:
      return floats;
    case DTypeKind::Signed:
      return ifSigned;
    case DTypeKind::Unsigned:
      return ifUnsigned;
    case DTypeKind::Bool:
      return bools;
    }
    llvm_unreachable("unknown kind of type");
  }

  const char *describe() const {
    if (floats)
      return ifSigned ? "integers or floats" : "floats";
    if (ifSigned)
      return bools ? "integers or bools" : "integers";
    return "bools";
  }
};

template <typename Op>
mlir::Value plain(ImplicitLocOpBuilder &b, Type type, ValueRange operands) {
  return Op::create(b, mlir::TypeRange(type), operands);
}

template <typename Op, bool isUnsigned>
mlir::Value withSign(ImplicitLocOpBuilder &b, Type, ValueRange operands) {
  return Op::create(b, operands[0], operands[1], isUnsigned);
}

template <typename Op, auto predicate>
mlir::Value comparison(ImplicitLocOpBuilder &b, Type, ValueRange operands) {
  return Op::create(b, predicate, operands[0], operands[1]);
}

/// With a constant whose bits are all `bit` as its first operand.
template <typename Op, bool bit>
mlir::Value withFilled(ImplicitLocOpBuilder &b, Type type,
                       ValueRange operands) {
  return Op::create(b, ConstantIntOp::create(b, type, bit ? -1 : 0),
                    operands[0]);
}

template <bool answer>
mlir::Value always(ImplicitLocOpBuilder &b, Type, ValueRange) {
  return ConstantOp::create(b, b.getBoolAttr(answer));
}

template <typename FloatOp, typename IntegerOp>
Ops arithmetic() {
  return {plain<FloatOp>, plain<IntegerOp>, plain<IntegerOp>};
}

template <typename Op>
Ops bitwise() {
  return {{}, plain<Op>, plain<Op>, plain<Op>};
}

template <typename Op>
Ops signedOrNot(Emitter floats = {}) {
  return {std::move(floats), withSign<Op, false>, withSign<Op, true>};
}

Expr findExpr(llvm::StringRef name, llvm::ArrayRef<ExprArg> operands) {
  for (const ExprArg &operand : operands)
    if (Graph::exprOf(operand))
      return *Graph::exprOf(operand);
  fail(Graph::placeOf(operands.front()),
       name + " needs an Expr; make one of a number with constant()");
}

/// An op whose operands have one type, which is also the result's by default.
Expr build(llvm::StringRef name, llvm::ArrayRef<ExprArg> operands,
           const Ops &ops, std::optional<DType> result = std::nullopt) {
  Expr first = findExpr(name, operands);
  Graph &graph = Graph::of(first);
  DType dtype = first.dtype();
  if (!ops.of(dtype))
    fail(Graph::placeOf(operands.front()), name + " takes " + ops.describe() +
                                               ", not " + nameOf(dtype) +
                                               "; convert with as()");
  NodeIds nodes;
  for (const ExprArg &operand : operands)
    nodes.push_back(graph.use(operand, dtype, "each operand of " + name));
  return graph.addOp(result.value_or(dtype), nodes, ops.of(dtype));
}

template <typename Op>
Expr ofFloats(llvm::StringRef name, llvm::ArrayRef<ExprArg> operands) {
  return build(name, operands, {plain<Op>});
}

template <CmpFPredicate ifFloat, CmpIPredicate ifSigned,
          CmpIPredicate ifUnsigned = ifSigned>
Expr compare(llvm::StringRef name, const ExprArg &a, const ExprArg &b) {
  return build(name, {a, b},
               {comparison<CmpFOp, ifFloat>, comparison<CmpIOp, ifSigned>,
                comparison<CmpIOp, ifUnsigned>, comparison<CmpIOp, ifUnsigned>},
               DType::Bool);
}

template <typename Op, bool otherwise>
Expr classify(llvm::StringRef name, const ExprArg &x) {
  return build(
      name, x,
      {plain<Op>, always<otherwise>, always<otherwise>, always<otherwise>},
      DType::Bool);
}

DType getTypeOfChoices(const ExprArg &a, const ExprArg &b) {
  if (Graph::exprOf(a) || Graph::exprOf(b))
    return findExpr("select", {a, b}).dtype();
  if (Graph::numberOf(a).dtype != Graph::numberOf(b).dtype)
    fail(Graph::placeOf(b), "two numbers in a select must have one type");
  return Graph::numberOf(a).dtype;
}

Expr convert(const Expr &x, DType to, Location where, Emitter emit) {
  Graph &graph = Graph::of(x);
  NodeId node = graph.use(x, where);
  return graph.addOp(to, {node}, std::move(emit));
}

Emitter getCast(DType from, DType to, bool saturate) {
  bool isUnsigned = kindOf(isFloat(from) ? to : from) == DTypeKind::Unsigned;
  return [=](ImplicitLocOpBuilder &b, Type type,
             ValueRange operands) -> mlir::Value {
    if (operands[0].getType() == type && !saturate)
      return operands[0];
    return ir::CastOp::create(b, type, operands[0], isUnsigned, saturate);
  };
}

} // namespace

DType Expr::dtype() const { return Graph::nodeOf(*this).dtype; }
bool Expr::isRow() const { return Graph::nodeOf(*this).level == Level::Row; }
KernelBuilder Expr::builder() const { return graph->getBuilder(); }

Expr Expr::as(DType to, Location where) const {
  checkKnown(to, where);
  if (to == dtype())
    return graph->getExpr(graph->use(*this, where));
  return convert(*this, to, where, getCast(dtype(), to, false));
}

Expr Expr::asSaturated(DType to, Location where) const {
  checkKnown(to, where);
  if (!isFloat(to) && !isFloat(dtype()))
    fail(where, "asSaturated converts to or from a float; between integers, "
                "clamp with minimum() and maximum()");
  return convert(*this, to, where, getCast(dtype(), to, isFloat(to)));
}

Expr Expr::bitcast(DType to, Location where) const {
  checkKnown(to, where);
  if (bytesOf(to) != bytesOf(dtype()) || to == DType::Bool ||
      dtype() == DType::Bool)
    fail(where, llvm::Twine("cannot bitcast ") + nameOf(dtype()) + " to " +
                    nameOf(to) + "; the types must have one size, and " +
                    "neither be bool");
  return convert(*this, to, where, plain<BitcastOp>);
}

Expr operator+(const ExprArg &a, const ExprArg &b) {
  return build("+", {a, b}, arithmetic<AddFOp, AddIOp>());
}
Expr operator-(const ExprArg &a, const ExprArg &b) {
  return build("-", {a, b}, arithmetic<SubFOp, SubIOp>());
}
Expr operator*(const ExprArg &a, const ExprArg &b) {
  return build("*", {a, b}, arithmetic<MulFOp, MulIOp>());
}
Expr operator/(const ExprArg &a, const ExprArg &b) {
  return build("/", {a, b}, signedOrNot<ir::DivOp>(plain<DivFOp>));
}
Expr operator-(const ExprArg &x) {
  auto fromZero = withFilled<SubIOp, false>;
  return build("-", x, {plain<NegFOp>, fromZero, fromZero});
}
Expr abs(const ExprArg &x) {
  return build("abs", x,
               {plain<math::AbsFOp>, plain<math::AbsIOp>, emitIdentity});
}

Expr operator%(const ExprArg &a, const ExprArg &b) {
  return build("%", {a, b}, signedOrNot<ir::RemOp>());
}
Expr operator<<(const ExprArg &a, const ExprArg &b) {
  return build("<<", {a, b}, signedOrNot<ir::ShlOp>());
}
Expr operator>>(const ExprArg &a, const ExprArg &b) {
  return build(">>", {a, b}, signedOrNot<ir::ShrOp>());
}
Expr operator~(const ExprArg &x) {
  auto flip = withFilled<XOrIOp, true>;
  return build("~", x, {{}, flip, flip});
}

Expr operator&(const ExprArg &a, const ExprArg &b) {
  return build("&", {a, b}, bitwise<AndIOp>());
}
Expr operator|(const ExprArg &a, const ExprArg &b) {
  return build("|", {a, b}, bitwise<OrIOp>());
}
Expr operator^(const ExprArg &a, const ExprArg &b) {
  return build("^", {a, b}, bitwise<XOrIOp>());
}

Expr operator&&(const ExprArg &a, const ExprArg &b) {
  return build("&&", {a, b}, {.bools = plain<AndIOp>});
}
Expr operator||(const ExprArg &a, const ExprArg &b) {
  return build("||", {a, b}, {.bools = plain<OrIOp>});
}
Expr operator!(const ExprArg &x) {
  return build("!", x, {.bools = withFilled<XOrIOp, true>});
}

Expr sqrt(const ExprArg &x) { return ofFloats<math::SqrtOp>("sqrt", x); }
Expr rsqrt(const ExprArg &x) { return ofFloats<math::RsqrtOp>("rsqrt", x); }
Expr exp(const ExprArg &x) { return ofFloats<math::ExpOp>("exp", x); }
Expr log(const ExprArg &x) { return ofFloats<math::LogOp>("log", x); }
Expr tanh(const ExprArg &x) { return ofFloats<math::TanhOp>("tanh", x); }
Expr floor(const ExprArg &x) { return ofFloats<math::FloorOp>("floor", x); }
Expr ceil(const ExprArg &x) { return ofFloats<math::CeilOp>("ceil", x); }
Expr trunc(const ExprArg &x) { return ofFloats<math::TruncOp>("trunc", x); }
Expr roundEven(const ExprArg &x) {
  return ofFloats<math::RoundEvenOp>("roundEven", x);
}
Expr copySign(const ExprArg &magnitude, const ExprArg &sign) {
  return ofFloats<math::CopySignOp>("copySign", {magnitude, sign});
}
Expr fma(const ExprArg &a, const ExprArg &b, const ExprArg &addend) {
  return ofFloats<math::FmaOp>("fma", {a, b, addend});
}
Expr canonicalNaN(const ExprArg &x) {
  return ofFloats<ir::CanonicalNaNOp>("canonicalNaN", x);
}

using F = CmpFPredicate;
using I = CmpIPredicate;

Expr operator==(const ExprArg &a, const ExprArg &b) {
  return compare<F::OEQ, I::eq>("==", a, b);
}
Expr operator!=(const ExprArg &a, const ExprArg &b) {
  return compare<F::UNE, I::ne>("!=", a, b);
}
Expr operator<(const ExprArg &a, const ExprArg &b) {
  return compare<F::OLT, I::slt, I::ult>("<", a, b);
}
Expr operator<=(const ExprArg &a, const ExprArg &b) {
  return compare<F::OLE, I::sle, I::ule>("<=", a, b);
}
Expr operator>(const ExprArg &a, const ExprArg &b) {
  return compare<F::OGT, I::sgt, I::ugt>(">", a, b);
}
Expr operator>=(const ExprArg &a, const ExprArg &b) {
  return compare<F::OGE, I::sge, I::uge>(">=", a, b);
}

Expr isNaN(const ExprArg &x) {
  return classify<math::IsNaNOp, false>("isNaN", x);
}
Expr isInf(const ExprArg &x) {
  return classify<math::IsInfOp, false>("isInf", x);
}
Expr isFinite(const ExprArg &x) {
  return classify<math::IsFiniteOp, true>("isFinite", x);
}

Expr minimum(const ExprArg &a, const ExprArg &b) {
  return build(
      "minimum", {a, b},
      {plain<MinimumFOp>, plain<MinSIOp>, plain<MinUIOp>, plain<MinUIOp>});
}
Expr maximum(const ExprArg &a, const ExprArg &b) {
  return build(
      "maximum", {a, b},
      {plain<MaximumFOp>, plain<MaxSIOp>, plain<MaxUIOp>, plain<MaxUIOp>});
}

Expr select(const ExprArg &condition, const ExprArg &ifTrue,
            const ExprArg &ifFalse) {
  Graph &graph = Graph::of(findExpr("select", {condition, ifTrue, ifFalse}));
  DType dtype = getTypeOfChoices(ifTrue, ifFalse);
  return graph.addOp(
      dtype,
      {graph.use(condition, DType::Bool, "the condition of select"),
       graph.use(ifTrue, dtype, "each choice of select"),
       graph.use(ifFalse, dtype, "each choice of select")},
      plain<SelectOp>);
}

Expr broadcast(const ExprArg &x) {
  Expr value = findExpr("broadcast", x);
  Graph &graph = Graph::of(value);
  graph.checkOutsideCombiner(Graph::placeOf(x), "make a row");
  return graph.addOp(value.dtype(), {graph.use(value, Graph::placeOf(x))},
                     emitIdentity, Level::Row);
}

#define TALLY_ASSIGNMENT(op)                                                   \
  Expr &operator op## = (Expr & a, const ExprArg &b) {                         \
    return a = ExprArg(a, Graph::placeOf(b)) op b;                             \
  }
TALLY_ASSIGNMENT(+)
TALLY_ASSIGNMENT(-)
TALLY_ASSIGNMENT(*)
TALLY_ASSIGNMENT(/)
TALLY_ASSIGNMENT(%)
TALLY_ASSIGNMENT(<<)
TALLY_ASSIGNMENT(>>)
TALLY_ASSIGNMENT(&)
TALLY_ASSIGNMENT(|)
TALLY_ASSIGNMENT(^)
#undef TALLY_ASSIGNMENT

Expr Tuple::operator[](Index index) const {
  if (index.value >= size())
    fail(index.where, "a tuple of " + llvm::Twine(size()) + " has no field " +
                          llvm::Twine(int64_t(index.value)));
  return fields[index.value];
}

} // namespace tally

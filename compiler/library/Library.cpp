#include "compiler/library/Library.h"
#include "compiler/library/Statistics.h"

#include <limits>

using namespace mlir;
using namespace mlir::tally;
using ::tally::DTypeKind;

static constexpr double infinity = std::numeric_limits<double>::infinity();
static constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

DType mlir::tally::getDefaultAccumulator(DType element) {
  return isFloat(element) && element != DType::F64 ? DType::F32 : DType::F64;
}

using Operator = Expr (*)(Term, Term);

// On bools, a sum is `or` and a product `and`.
static Expr plus(Term a, Term b) {
  return a.expr->dtype == DType::Bool ? a | b : a + b;
}
static Expr times(Term a, Term b) {
  return a.expr->dtype == DType::Bool ? a & b : a * b;
}

/// E4M3FN has no infinity.
static double getTopFloat(DType dtype) {
  return dtype == DType::F8E4M3FN ? 448 : infinity;
}

static Literal getTop(DType dtype) {
  if (isFloat(dtype))
    return getTopFloat(dtype);
  return kindOf(dtype) == DTypeKind::Signed ? llvm::maxIntN(8 * bytesOf(dtype))
                                            : -1;
}

static Literal getBottom(DType dtype) {
  if (isFloat(dtype))
    return -getTopFloat(dtype);
  return kindOf(dtype) == DTypeKind::Signed ? llvm::minIntN(8 * bytesOf(dtype))
                                            : 0;
}

static DType getTotalType(KernelTypes types) {
  if (isFloat(types.element))
    return types.accumulator;
  return kindOf(types.element) == DTypeKind::Unsigned ? DType::U64 : DType::I64;
}

static void fold(KernelBuilder &k, DType element, DType state, Literal init,
                 Operator combine) {
  Expr x = k.row("x", element).as(state);
  k.result("result", k.reduce(x, k.scalar("init", state, init), combine));
}

template <Operator combine, int64_t init>
static void total(KernelBuilder &k, KernelTypes types) {
  fold(k, types.element, getTotalType(types), init, combine);
}

template <Operator combine, int64_t init>
static void quantifier(KernelBuilder &k, KernelTypes types) {
  fold(k, types.element, DType::Bool, init, combine);
}

template <Operator combine, Literal (*getInit)(DType)>
static void extremum(KernelBuilder &k, KernelTypes types) {
  fold(k, types.element, types.element, getInit(types.element), combine);
}

/// `isNoBetter(a, b)` must be false if either is NaN.
template <Operator isNoBetter>
static void findExtremum(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element);
  if (isFloat(x.dtype))
    x = x.as(types.accumulator);
  auto beats = [](Expr a, Expr b) { return (!isNoBetter(a, b)) & (!isNaN(b)); };
  Exprs best =
      k.reduce({x, k.index()}, {}, [&](const Exprs &a, const Exprs &b) {
        Expr takeB = beats(b[0], a[0]) | ((!beats(a[0], b[0])) & (b[1] < a[1]));
        return Exprs{select(takeB, b[0], a[0]), select(takeB, b[1], a[1])};
      });
  k.result("result", select(k.length() == 0, -1, best[1]));
}

static void mean(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element).as(types.accumulator);
  k.result("result", computeMean(x, k.length(), types.element));
}

static void variance(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element).as(types.accumulator);
  Expr n = k.length();
  Expr freedom = n - k.scalar("ddof", DType::I64, 0);
  Expr correction = n.as(x.dtype) / freedom.as(x.dtype);
  k.result("result", select((n > 0) & (freedom > 0),
                            computeVariance(x) * correction, notANumber));
}

static void norm(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element).as(types.accumulator);
  k.result("result", computeNorm(x, types.element));
}

template <CheckKind kind>
static void check(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element);
  k.result("result", k.check(kind, x, k.scalar("init", DType::Bool, 0)));
}

template <Operator combine>
static void elementwise(KernelBuilder &k, KernelTypes types) {
  Expr a = k.row("a", types.element);
  Expr b = k.row("b", types.element);
  k.result("result", combine(a, b));
}

static void scaleCheck(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element);
  Expr scale = k.scalar("scale", types.accumulator);
  Expr found = k.scalar("found", DType::Bool, 0);
  Expr overflowed = k.scalar("overflowed", DType::Bool, 0);

  Expr scaled = (x.as(scale.dtype) * scale).as(x.dtype);
  Expr finite = isFinite(x);
  k.result("x", select(finite, scaled, x), /*inPlace=*/true);
  k.result("found", k.check(CheckKind::NaNOrInf, x, found));
  k.result("overflowed",
           k.reduce(finite & (!isFinite(scaled)), overflowed, plus));
}

static void health(KernelBuilder &k, KernelTypes types) {
  Expr stored = k.row("x", types.element);
  Expr x = stored.as(types.accumulator);
  Expr tested = isFloat(stored.dtype) ? x : stored;
  auto count = [&](Expr flag) {
    return k.reduce(flag.as(DType::I64), 0, plus);
  };
  Expr nans = count(isNaN(tested)), infs = count(isInf(tested));
  k.result("nan", nans);
  k.result("inf", infs);
  k.result("zeros", count(tested == 0));

  // As an unsigned number, -1 is past every index.
  Expr finite = isFinite(tested);
  Expr badIndex = select(finite, -1, k.index()).as(DType::U64);
  k.result("first_bad", k.reduce(badIndex, -1, minimum).as(DType::I64));

  k.result("min", k.reduce(select(finite, x, infinity), infinity, minimum));
  k.result("max", k.reduce(select(finite, x, -infinity), -infinity, maximum));
  Expr term = select(finite, x, 0);
  k.result("mean", computeMean(term, k.length() - nans - infs, types.element));
  k.result("norm", computeNorm(term, types.element));
}

ArrayRef<LibraryKernel> mlir::tally::getLibrary() {
  using enum LibraryKernel::Elements;
  using enum LibraryKernel::Accumulator;
  static constexpr LibraryKernel library[] = {
      {"sum", total<plus, 0>, Any, CanWiden},
      {"prod", total<times, 1>, Any, CanWiden},
      {"min", extremum<minimum, getTop>},
      {"max", extremum<maximum, getBottom>},
      {"any", quantifier<plus, 0>},
      {"all", quantifier<times, 1>},
      {"argmin", findExtremum<(operator>=)>},
      {"argmax", findExtremum<(operator<=)>},
      {"mean", mean, Any, CanWiden},
      {"var", variance, Any, CanWiden},
      {"norm", norm, Any, CanWiden},
      {"has_nan", check<CheckKind::NaN>, Floats},
      {"has_nan_or_inf", check<CheckKind::NaNOrInf>, Floats},
      {"combine_sum", elementwise<plus>},
      {"combine_prod", elementwise<times>},
      {"combine_min", elementwise<minimum>},
      {"combine_max", elementwise<maximum>},
      {"scale_check", scaleCheck, Floats},
      {"health", health, Any, CanWiden},
  };
  return library;
}

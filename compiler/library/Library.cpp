#include "compiler/library/Library.h"
#include "compiler/library/Statistics.h"

#include <limits>

using namespace tally;
using namespace tally::library;

static constexpr double infinity = std::numeric_limits<double>::infinity();

static void fold(KernelBuilder &k, DType element, DType state,
                 const ExprArg &init, const KernelBuilder::Combiner &combine) {
  Expr x = k.row("x", element).as(state);
  k.result("result", k.reduce(x, k.scalar("init", state, init), combine));
}

template <auto combine, int64_t init>
static void total(KernelBuilder &k, KernelTypes types) {
  fold(k, types.element, getTotalType(types.element, types.accumulator), init,
       combine);
}

template <auto combine, int64_t init>
static void quantifier(KernelBuilder &k, KernelTypes types) {
  fold(k, types.element, DType::Bool, init, combine);
}

template <auto combine, Scalar (*getInit)(DType)>
static void extremum(KernelBuilder &k, KernelTypes types) {
  fold(k, types.element, types.element, getInit(types.element), combine);
}

template <Expr (*find)(const Expr &, Location)>
static void findExtremum(KernelBuilder &k, KernelTypes types) {
  k.result("result", find(k.row("x", types.element), TALLY_HERE));
}

static void buildMean(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element).as(types.accumulator);
  k.result("result", computeMean(x, k.length(), types.element));
}

static void variance(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element).as(types.accumulator);
  k.result("result", getVariance(x, k.scalar("ddof", DType::I64, 0)));
}

static void buildNorm(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element).as(types.accumulator);
  k.result("result", computeNorm(x, types.element));
}

template <Expr (*find)(const Expr &, const ExprArg &, Location)>
static void check(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element);
  k.result("result", find(x, k.scalar("init", DType::Bool, false), TALLY_HERE));
}

template <auto combine>
static void elementwise(KernelBuilder &k, KernelTypes types) {
  Expr a = k.row("a", types.element);
  Expr b = k.row("b", types.element);
  k.result("result", combine(a, b));
}

static void scaleCheck(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element);
  Expr scale = k.scalar("scale", types.accumulator);
  Expr found = k.scalar("found", DType::Bool, false);
  Expr overflowed = k.scalar("overflowed", DType::Bool, false);

  Expr scaled = (x.as(scale.dtype()) * scale).as(x.dtype());
  Expr finite = isFinite(x);
  k.resultInPlace(x, select(finite, scaled, x));
  k.result("found", hasNaNOrInf(x, found));
  k.result("overflowed", k.reduce(finite && !isFinite(k.asStored(scaled, x)),
                                  overflowed, plus));
}

/// The least of some numbers where `holds`, or -1 if it never does. As an
/// unsigned number, -1 is past all others.
static Expr findLeast(const Expr &holds, const Expr &numbers) {
  return min(select(holds, numbers, -1).as(DType::U64)).as(DType::I64);
}

static void unscaleClip(KernelBuilder &k, KernelTypes types) {
  Expr x = k.row("x", types.element);
  Expr invScale = k.scalar("inv_scale", types.accumulator);
  Expr maxNorm = k.scalar("max_norm", types.accumulator);
  k.requireNonNegative(maxNorm);

  Expr g = x.as(invScale.dtype()) * invScale;
  Expr isBad = !isFinite(k.asStored(g.as(x.dtype()), x));
  Expr firstBad = findLeast(isBad, k.index());
  Expr norm = computeNorm(g, g.dtype());
  Expr found = firstBad >= 0 || !isFinite(norm) || !(maxNorm >= 0);
  Expr padded = norm + 1e-6;
  Expr coefficient = select(padded <= maxNorm, 1, maxNorm / padded);

  k.resultInPlace(x, select(found, x, (g * coefficient).as(x.dtype())));
  k.result("found", found);
  k.result("norm", norm);
  k.result("bad_tensor", findLeast(isBad, k.member()));
  Expr start = findLeast(isBad, k.memberStart());
  k.result("bad_index", select(firstBad >= 0, firstBad - start, -1));
}

static void health(KernelBuilder &k, KernelTypes types) {
  Expr stored = k.row("x", types.element);
  Expr x = stored.as(types.accumulator);
  Expr tested = isFloat(stored.dtype()) ? x : stored;
  Expr nans = sum(isNaN(tested)), infs = sum(isInf(tested));
  k.result("nan", nans);
  k.result("inf", infs);
  k.result("zeros", sum(tested == 0));

  Expr finite = isFinite(tested);
  k.result("first_bad", findLeast(!finite, k.index()));

  k.result("min", min(select(finite, x, infinity)));
  k.result("max", max(select(finite, x, -infinity)));
  Expr term = select(finite, x, 0);
  k.result("mean", computeMean(term, k.length() - nans - infs, types.element));
  k.result("norm", computeNorm(term, types.element));
}

llvm::ArrayRef<LibraryKernel> library::getLibrary() {
  using enum LibraryKernel::Elements;
  using enum LibraryKernel::Accumulator;
  static constexpr LibraryKernel library[] = {
      {"sum", total<plus, 0>, Any, CanWiden},
      {"prod", total<times, 1>, Any, CanWiden},
      {"min", extremum<minimum, getTop>},
      {"max", extremum<maximum, getBottom>},
      {"any", quantifier<plus, 0>},
      {"all", quantifier<times, 1>},
      {"argmin", findExtremum<argmin>},
      {"argmax", findExtremum<argmax>},
      {"mean", buildMean, Any, CanWiden},
      {"var", variance, Any, CanWiden},
      {"norm", buildNorm, Any, CanWiden},
      {"has_nan", check<hasNaN>, Floats},
      {"has_nan_or_inf", check<hasNaNOrInf>, Floats},
      {"combine_sum", elementwise<plus>},
      {"combine_prod", elementwise<times>},
      {"combine_min", elementwise<minimum>},
      {"combine_max", elementwise<maximum>},
      {"scale_check", scaleCheck, Floats},
      {"unscale_clip", unscaleClip, Floats},
      {"health", health, Any, CanWiden},
  };
  return library;
}

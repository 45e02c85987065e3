#include "compiler/library/Reductions.h"
#include "compiler/builder/Graph.h"
#include "compiler/library/Statistics.h"

#include <limits>

using namespace tally;
using namespace tally::library;
using Doubles = std::numeric_limits<double>;

DType library::getDefaultAccumulator(DType element) {
  return isFloat(element) && element != DType::F64 ? DType::F32 : DType::F64;
}

DType library::getTotalType(DType element, DType accumulator) {
  if (isFloat(element))
    return accumulator;
  return kindOf(element) == DTypeKind::Unsigned ? DType::U64 : DType::I64;
}

Expr library::plus(const Expr &a, const Expr &b) {
  return a.dtype() == DType::Bool ? a | b : a + b;
}

Expr library::times(const Expr &a, const Expr &b) {
  return a.dtype() == DType::Bool ? a & b : a * b;
}

/// E4M3FN has no infinity.
static double getTopFloat(DType dtype) {
  return dtype == DType::F8E4M3FN ? 448 : Doubles::infinity();
}

Scalar library::getTop(DType dtype) {
  if (isFloat(dtype))
    return toScalar(getTopFloat(dtype));
  if (kindOf(dtype) == DTypeKind::Signed)
    return toScalar(llvm::maxIntN(8 * bytesOf(dtype)));
  return toScalar(dtype == DType::Bool ? 1
                                       : llvm::maxUIntN(8 * bytesOf(dtype)));
}

Scalar library::getBottom(DType dtype) {
  if (isFloat(dtype))
    return toScalar(-getTopFloat(dtype));
  return toScalar(kindOf(dtype) == DTypeKind::Signed
                      ? llvm::minIntN(8 * bytesOf(dtype))
                      : 0);
}

Expr library::getVariance(const Expr &x, const Expr &ddof) {
  Expr n = x.builder().length();
  Expr freedom = n - ddof;
  Expr correction = n.as(x.dtype()) / freedom.as(x.dtype());
  return select(n > 0 && freedom > 0, computeVariance(x) * correction,
                Doubles::quiet_NaN());
}

/// The row in another type, once it is known that it can be reduced. No later
/// step fails, so no error names a line of this file.
static Expr admit(const Expr &row, DType dtype, Location where) {
  detail::checkReducible(row, where);
  return row.as(dtype);
}

static Expr toAccumulator(const Expr &row, Location where) {
  return admit(row, getDefaultAccumulator(row.dtype()), where);
}

static Expr toTotal(const Expr &row, Location where) {
  DType element = row.dtype();
  return admit(row, getTotalType(element, getDefaultAccumulator(element)),
               where);
}

Expr tally::sum(const Expr &row, Location where) {
  return row.builder().reduce(toTotal(row, where), 0, plus);
}

Expr tally::prod(const Expr &row, Location where) {
  return row.builder().reduce(toTotal(row, where), 1, times);
}

Expr tally::min(const Expr &row, Location where) {
  return row.builder().reduce(admit(row, row.dtype(), where),
                              getTop(row.dtype()), minimum);
}

Expr tally::max(const Expr &row, Location where) {
  return row.builder().reduce(admit(row, row.dtype(), where),
                              getBottom(row.dtype()), maximum);
}

Expr tally::any(const Expr &row, Location where) {
  return row.builder().reduce(admit(row, DType::Bool, where), false, plus);
}

Expr tally::all(const Expr &row, Location where) {
  return row.builder().reduce(admit(row, DType::Bool, where), true, times);
}

/// `isNoBetter(a, b)` must be false if either is NaN.
static Expr findExtremum(const Expr &row,
                         Expr (*isNoBetter)(const ExprArg &, const ExprArg &),
                         Location where) {
  Expr x = isFloat(row.dtype()) ? toAccumulator(row, where)
                                : admit(row, row.dtype(), where);
  KernelBuilder k = x.builder();
  auto beats = [&](const Expr &a, const Expr &b) {
    return !isNoBetter(a, b) && !isNaN(b);
  };
  Tuple best = k.reduce({x, k.index()}, [&](const Tuple &a, const Tuple &b) {
    Expr takeB = beats(b[0], a[0]) || (!beats(a[0], b[0]) && b[1] < a[1]);
    return Tuple{select(takeB, b[0], a[0]), select(takeB, b[1], a[1])};
  });
  return select(k.length() == 0, -1, best[1]);
}

Expr tally::argmin(const Expr &row, Location where) {
  return findExtremum(row, operator>=, where);
}

Expr tally::argmax(const Expr &row, Location where) {
  return findExtremum(row, operator<=, where);
}

Expr tally::mean(const Expr &row, Location where) {
  Expr x = toAccumulator(row, where);
  return computeMean(x, x.builder().length(), row.dtype());
}

Expr tally::var(const Expr &row, Location where) {
  Expr x = toAccumulator(row, where);
  return getVariance(x, x.builder().constant(DType::I64, 0));
}

Expr tally::norm(const Expr &row, Location where) {
  return computeNorm(toAccumulator(row, where), row.dtype());
}

#include "compiler/library/Statistics.h"

#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace mlir::tally;

static Expr total(Expr x) { return x.kernel->reduce(x, 0, std::plus()); }

/// Whether the elements can reach the ends of the accumulator's range.
static bool spansRange(Expr x, DType element) {
  return element == x.dtype ||
         (element == DType::BF16 && x.dtype == DType::F32);
}

Expr mlir::tally::computeMean(Expr x, Expr count, DType element) {
  Expr n = count.as(x.dtype);
  Expr sum = total(x);
  if (!spansRange(x, element))
    return sum / n;

  // Fewer than 2^64 elements cannot overflow a second sum at this scale.
  Expr scaledMean = total(x * 0x1p-64) / n;
  double greatest = x.dtype == DType::F32 ? FLT_MAX : DBL_MAX;
  Expr clamped = maximum(minimum(scaledMean * 0x1p64, greatest), -greatest);
  return select(isFinite(sum), sum / n,
                select(isFinite(scaledMean), clamped, scaledMean));
}

namespace {
/// Splits magnitudes into three classes, as in Blue's norm. Once scaled, the
/// squares of each class are normal numbers, and 2^63 of them have a finite sum
/// if the norm is finite.
struct MagnitudeClasses {
  double smallBelow, smallScale, bigAbove, bigScale;
};
} // namespace

Expr mlir::tally::computeNorm(Expr x, DType element) {
  if (!spansRange(x, element))
    return sqrt(total(x * x));

  auto [smallBelow, up, bigAbove, down] =
      x.dtype == DType::F32
          ? MagnitudeClasses{0x1p-60, 0x1p87, 0x1p30, 0x1p-80}
          : MagnitudeClasses{0x1p-500, 0x1p570, 0x1p478, 0x1p-560};
  Expr size = abs(x);
  Expr isSmall = size<smallBelow, isBig = size> bigAbove;
  Expr one = x.kernel->constant(x.dtype, 1.0);
  Expr scaled = x * select(isBig, down, select(isSmall, up, one));
  Expr square = scaled * scaled;
  Expr small = total(select(isSmall, square, 0));
  Expr big = total(select(isBig, square, 0));
  Expr middle = total(select(isSmall | isBig, 0, square)); // Has any NaN.

  Expr withBig = sqrt(big + middle * down * down) / down;
  Expr withMiddle = sqrt(middle + small / up / up);
  return select(big != 0, withBig,
                select(middle != 0, withMiddle, sqrt(small) / up));
}

/// Chan's merge, on weights rather than sums so that nothing grows with the
/// count. A mean is held as an offset from a pivot, one of the elements, so its
/// precision follows the spread and not the mean.
Expr mlir::tally::computeVariance(Expr x) {
  enum { Count, Pivot, Offset, Variance };
  KernelBuilder &k = *x.kernel;
  Expr zeroOrNaN = x - x; // NOLINT(misc-redundant-expression)
  Exprs state =
      k.reduce({k.constant(x.dtype, 1.0), x, zeroOrNaN, zeroOrNaN}, {},
               [](const Exprs &a, const Exprs &b) {
                 Expr count = a[Count] + b[Count];
                 Expr weightA = a[Count] / count, weightB = b[Count] / count;
                 Expr distance =
                     (b[Pivot] - a[Pivot]) + (b[Offset] - a[Offset]);
                 Expr shift = distance * weightB;
                 Expr within = a[Variance] * weightA + b[Variance] * weightB;
                 return Exprs{count, a[Pivot], a[Offset] + shift,
                              within + shift * (distance * weightA)};
               });
  return state[Variance];
}

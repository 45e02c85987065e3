#include "compiler/library/Statistics.h"

#include <cfloat>
#include <cmath>

using namespace tally;

/// Whether the elements can reach the ends of the accumulator's range.
static bool spansRange(const Expr &x, DType element) {
  return element == x.dtype() ||
         (element == DType::BF16 && x.dtype() == DType::F32);
}

Expr library::computeMean(const Expr &x, const Expr &count, DType element) {
  Expr n = count.as(x.dtype());
  Expr total = sum(x);
  if (!spansRange(x, element))
    return total / n;

  // Fewer than 2^64 elements cannot overflow a second sum at this scale.
  Expr scaledMean = sum(x * 0x1p-64) / n;
  double greatest = x.dtype() == DType::F32 ? FLT_MAX : DBL_MAX;
  Expr clamped = maximum(minimum(scaledMean * 0x1p64, greatest), -greatest);
  return select(isFinite(total), total / n,
                select(isFinite(scaledMean), clamped, scaledMean));
}

namespace {
/// Where a plain sum of squares overflows, or is so small that it may have lost
/// some, a sum at one of these scales is right.
struct Scales {
  double smallBelow, up, down;
};
} // namespace

Expr library::computeNorm(const Expr &x, DType element) {
  Expr plain = sum(x * x);
  if (!spansRange(x, element))
    return sqrt(plain);

  auto [smallBelow, up, down] = x.dtype() == DType::F32
                                    ? Scales{0x1p-60, 0x1p87, 0x1p-100}
                                    : Scales{0x1p-500, 0x1p570, 0x1p-700};
  Expr larger = x * up;
  // Small elements do not count here. They become exact zeros, because a square
  // that underflows is slow on a CPU.
  constexpr double negligible = 0x1p16;
  Expr smaller = fma(maximum(abs(x), negligible), down, -negligible * down);
  Expr ofLarger = sqrt(sum(larger * larger)) / up;
  Expr ofSmaller = sqrt(sum(smaller * smaller)) / down;
  return select(isInf(plain), ofSmaller,
                select(plain < smallBelow, ofLarger, sqrt(plain)));
}

/// Chan's merge, on weights rather than sums so that nothing grows with the
/// count. A mean is held as an offset from a pivot, one of the elements, so its
/// precision follows the spread and not the mean. That element may be an
/// outlier, so above the leaves, where joins are few, the pivot moves to the
/// mean.
Expr library::computeVariance(const Expr &x) {
  enum { Count, Pivot, Offset, Variance };
  KernelBuilder k = x.builder();
  Expr zeroOrNaN = x - x; // NOLINT(misc-redundant-expression)
  Tuple state =
      k.reduce({k.constant(x.dtype(), 1.0), x, zeroOrNaN, zeroOrNaN},
               [](const Tuple &a, const Tuple &b) {
                 Expr count = a[Count] + b[Count];
                 Expr weightA = a[Count] / count, weightB = b[Count] / count;
                 Expr distance =
                     (b[Pivot] - a[Pivot]) + (b[Offset] - a[Offset]);
                 Expr shift = distance * weightB;
                 Expr within = a[Variance] * weightA + b[Variance] * weightB;
                 Expr offset = a[Offset] + shift;
                 Expr mean = a[Pivot] + offset, moves = count > 1024;
                 return Tuple{count, select(moves, mean, a[Pivot]),
                              select(moves, offset - (mean - a[Pivot]), offset),
                              within + shift * (distance * weightA)};
               });
  return state[Variance];
}

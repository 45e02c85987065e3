#include "compiler/lowering/Unravelling.h"

using namespace mlir;
using namespace mlir::tally;

Unravelling::Unravelling(CodeBuilder &b, ValueRange innerExtents)
    : extents(innerExtents) {
  // LLVM would widen an unsigned division to 128 bits, and call a library.
  for (Value extent : extents)
    reciprocals.push_back(b.shl(
        arith::DivSIOp::create(b, b.word(INT64_MAX), b.max(extent, 1)), 1));
}

/// A product with the reciprocal is at most one short of the quotient.
Values Unravelling::operator()(CodeBuilder &b, Value number) const {
  Values coordinates(extents.size() + 1);
  for (size_t i = extents.size(); i-- > 0;) {
    Value quotient =
        arith::MulUIExtendedOp::create(b, number, reciprocals[i]).getHigh();
    Value rest = b.sub(number, b.mul(quotient, extents[i]));
    Value isExact = b.less(rest, extents[i]);
    coordinates[i + 1] = b.select(isExact, rest, b.sub(rest, extents[i]));
    number = b.select(isExact, quotient, b.add(quotient, 1));
  }
  coordinates[0] = number;
  return coordinates;
}

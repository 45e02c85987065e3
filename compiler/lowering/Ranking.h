// A value and its element's number, of which the combiner keeps the better
// pair, as in an argmax. Such pairs can be joined in any order.

#ifndef TALLY_COMPILER_LOWERING_RANKING_H
#define TALLY_COMPILER_LOWERING_RANKING_H

#include "compiler/lowering/CodeBuilder.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tally {

struct Ranking {
  /// The combiner must only pick and compare its two fields. Gives nothing if
  /// it does not rank them by value, and then by number. Among floats, all NaNs
  /// must tie as the best, and -0 with +0.
  static std::optional<Ranking> find(Block &combiner, unsigned valueField);

  /// The join that gives a value as good as the best.
  vector::CombiningKind getKind() const;

  /// Whether both fit in an i32, which orders as the pairs do.
  bool fitsKey() const;
  /// `offset` counts from the start of the step.
  Value makeKey(CodeBuilder &b, Value value, Value offset) const;
  /// Gives the two fields.
  Values splitKey(CodeBuilder &b, Value key, Value stepStart) const;

  /// 0 or 1. The other is the number.
  unsigned valueField;
  Type valueType;
  bool isSigned, wantsGreater, wantsLater;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_RANKING_H

// Fields of a state that hold the number of some element, as argmax's does.
// They may be counted from any start, and be put right afterwards.

#ifndef TALLY_COMPILER_TRANSFORMS_NUMBERFIELDS_H
#define TALLY_COMPILER_TRANSFORMS_NUMBERFIELDS_H

#include "dialect/Dialect.h"

namespace mlir::tally {

/// One field's values in a combiner.
struct FieldJoin {
  FieldJoin(Block &combiner, unsigned field);

  Value lhs, rhs;
  OpOperand *yielded;
};

/// The `tally.index`, `member` or `member_start` that an element is, or that it
/// selects against -1. Null if there is none.
Operation *getNumberOrMinusOne(Value element);

/// Whether the combiner yields one of the field's two values, and does nothing
/// with them but compare them with each other.
bool isOnlyPickedAndCompared(FieldJoin join);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TRANSFORMS_NUMBERFIELDS_H

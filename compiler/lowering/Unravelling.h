#ifndef TALLY_COMPILER_LOWERING_UNRAVELLING_H
#define TALLY_COMPILER_LOWERING_UNRAVELLING_H

#include "compiler/lowering/CodeBuilder.h"

namespace mlir::tally {

/// Splits numbers into their coordinates in a row-major shape.
class Unravelling {
public:
  Unravelling() = default;
  /// The outermost extent is not needed.
  Unravelling(CodeBuilder &b, ValueRange innerExtents);

  /// From the outermost. `number` is less than 2^62.
  Values operator()(CodeBuilder &b, Value number) const;

private:
  Values extents, reciprocals;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_UNRAVELLING_H

// Where the order of joins does not matter, a sweep can take a few elements
// apart, and start its steps at an aligned address.

#ifndef TALLY_COMPILER_LOWERING_PEELING_H
#define TALLY_COMPILER_LOWERING_PEELING_H

#include "compiler/lowering/Source.h"
#include "runtime/RowForm.h"

namespace mlir::tally {

/// Whether the sweep has one misaligned array, which it may write in place, and
/// no field that follows the tree.
bool canPeel(SweepOp sweep, ::tally::Alignment alignment);

/// A row from its first aligned element on.
struct PeeledRow {
  PeeledRow(CodeBuilder &b, const Source &whole, Value count);

  /// How many of the `count` elements come before that.
  Value head;
  Source rest;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_PEELING_H

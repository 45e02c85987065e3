#ifndef TALLY_COMPILER_LOWERING_SUBTREESTACK_H
#define TALLY_COMPILER_LOWERING_SUBTREESTACK_H

#include "compiler/lowering/Function.h"
#include "compiler/lowering/Source.h"

namespace mlir::tally {

/// Enough for 2^48 elements, which is all that an address reaches.
inline constexpr unsigned stackLevels = 48 - leafBits;

/// Joins a worker's steps as the tree does, like a binary counter: after n
/// elements it holds a finished subtree for each bit of n that is set, with the
/// smallest on top.
class SubtreeStack {
public:
  /// `levels` has an array for each ordered field.
  SubtreeStack(FunctionBuilder &function, const Source &source, Arrays levels)
      : function(function), b(function.b), source(source),
        levels(std::move(levels)) {}

  /// Adds the state of the elements from `before` up to `after`. Unless more
  /// follow, gives the state of all.
  Values push(ValueRange state, Value before, Value after, Value hasMore);

private:
  FunctionBuilder &function;
  CodeBuilder &b;
  const Source &source;
  Arrays levels;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_SUBTREESTACK_H

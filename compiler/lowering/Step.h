#ifndef TALLY_COMPILER_LOWERING_STEP_H
#define TALLY_COMPILER_LOWERING_STEP_H

#include "compiler/lowering/Bodies.h"
#include "compiler/lowering/StepAccess.h"

namespace mlir::tally {

/// Emits one step: the 2^layout.size() elements from `start`, or with `end`,
/// those of them that lie before it. There must be one, unless the source
/// `mayBeEmpty`; then the state of none is unspecified.
///
/// The ordered fields come back joined, in the row's first lane. The unordered
/// ones come back joined within each lane only.
SplitState emitStep(FunctionBuilder &function, const Source &source,
                    ArrayRef<Role> layout, Value start, Value end = {});

/// A step that writes must hold all its results until it knows. Edges must also
/// be able to tell where it began, which stores past the cache would move.
bool canAssumeFinite(const Source &source, ArrayRef<Role> layout);

/// Emits a whole step that assumes its elements to be finite. Gives its state,
/// and whether that is right, which is the same in all lanes. If it is not,
/// nothing is written.
std::pair<SplitState, Value> emitFiniteStep(FunctionBuilder &function,
                                            Source source,
                                            ArrayRef<Role> layout, Value start);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_STEP_H

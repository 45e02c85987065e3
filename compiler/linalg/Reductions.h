#ifndef TALLY_COMPILER_LINALG_REDUCTIONS_H
#define TALLY_COMPILER_LINALG_REDUCTIONS_H

#include "compiler/linalg/RowWriter.h"
#include "compiler/linalg/Upstream.h"

namespace mlir::tally {

/// Computes one result of a nest that reduces, whose body's arguments the
/// writer has converted: an accumulator stands for its `init`.
///
/// A nest takes its elements one by one and a kernel joins them in a tree, so
/// this refuses a body for which it cannot show that the two agree.
FailureOr<Value> convertReduction(RowWriter &writer, const LoopNest &nest,
                                  unsigned result);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LINALG_REDUCTIONS_H

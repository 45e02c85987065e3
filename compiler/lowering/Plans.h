#ifndef TALLY_COMPILER_LOWERING_PLANS_H
#define TALLY_COMPILER_LOWERING_PLANS_H

#include "compiler/lowering/GroupFunction.h"

namespace mlir::tally {

/// A sweep, its merge if it has a state, and their functions.
struct Stage {
  SweepOp sweep;
  Entry sweepEntry;
  MergeOp merge;
  Entry mergeEntry;
};

/// Adds to `program` the plans that launch the stages. The scalar results come
/// from `epilogue` if there is one, else from the last merge.
void addPlans(ProgramOp program, ArrayRef<Stage> stages,
              const std::optional<Entry> &epilogue,
              const ScratchLayout &scratch, ::tally::Alignment alignment);

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_PLANS_H

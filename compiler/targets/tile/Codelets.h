#ifndef TALLY_COMPILER_TARGETS_TILE_CODELETS_H
#define TALLY_COMPILER_TARGETS_TILE_CODELETS_H

#include "compiler/targets/tile/TiledKernel.h"
#include "dialect/Dialect.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tally {

/// Refuses the types that a tile machine lacks, and other targets' schedules.
LogicalResult verifyForTiles(KernelOp kernel);

/// "ipu-mk1", "ipu-mk2" or "ipu<...>".
FailureOr<::tally::TileMachine> parseMachine(MLIRContext *context,
                                             StringRef name);

struct TiledProgram {
  ProgramOp program;
  TiledKernel kernel;
};

/// Replaces a fused kernel with a program of codelets and, as yet, no plan.
FailureOr<TiledProgram> lowerToCodelets(KernelOp kernel,
                                        ::tally::TileMachine machine,
                                        ::tally::TileMapping mapping);

/// Writes the plan for rows of one length into its program, for people to read.
void addPlanOp(ProgramOp program, const ::tally::TilePlan &plan,
               const ::tally::TileRows &rows);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_CODELETS_H

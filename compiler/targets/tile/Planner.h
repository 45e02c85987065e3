#ifndef TALLY_COMPILER_TARGETS_TILE_PLANNER_H
#define TALLY_COMPILER_TARGETS_TILE_PLANNER_H

#include "compiler/targets/tile/TiledKernel.h"

#include "llvm/Support/Error.h"

namespace mlir::tally {

/// The exchanges and compute sets for these rows or, to merge and to finish,
/// for one row of states. Fails if the machine is too small or the mapping is
/// wrong.
llvm::Expected<::tally::TilePlan> planTiles(const TiledKernel &kernel,
                                            ::tally::PlanKind kind,
                                            const ::tally::TileRows &rows);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_PLANNER_H

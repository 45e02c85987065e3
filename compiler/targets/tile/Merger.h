#ifndef TALLY_COMPILER_TARGETS_TILE_MERGER_H
#define TALLY_COMPILER_TARGETS_TILE_MERGER_H

#include "compiler/targets/tile/PlanWriter.h"

namespace mlir::tally {

/// The states of one row, in the order of their elements.
struct Partials {
  const Home *home = nullptr;
  llvm::SmallVector<States, 1> states;
};

/// Adds the steps that join a stage's states in the order of the tree. Rows
/// share those steps, and each is left with one state, or none if it is empty.
class Merger {
public:
  Merger(PlanWriter &writer, const TiledStage &stage)
      : writer(writer), stage(stage) {}

  /// For what a sweep leaves, of which tiles first join what they can alone.
  void mergeTiles(llvm::MutableArrayRef<Partials> rows);
  void mergeAll(llvm::MutableArrayRef<Partials> rows);

  /// Joins the merged states of a list's members as leaves are joined. An empty
  /// member keeps its place.
  Partials joinMembers(llvm::ArrayRef<Partials> members);

  /// Copies a merged row's state in the next exchange.
  void keep(const Partials &row, const States &into);

private:
  void mergeRuns(Partials &row, uint64_t fanIn);
  States gather(llvm::ArrayRef<States> run);
  States addMerge(const Home &home, llvm::ArrayRef<States> run);
  States addJoin(const Home &home, llvm::ArrayRef<States> run,
                 llvm::ArrayRef<unsigned> places);

  PlanWriter &writer;
  const TiledStage &stage;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_MERGER_H

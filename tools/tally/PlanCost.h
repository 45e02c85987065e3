#ifndef TALLY_TOOLS_TALLY_PLANCOST_H
#define TALLY_TOOLS_TALLY_PLANCOST_H

#include "runtime/tile/TilePlan.h"

namespace tally::cli {

/// What a tile sends, and what it receives, in a cycle of the model.
inline constexpr uint64_t exchangeBytesPerCycle = 4;

/// Counted from a plan, but for the cycles, which a model estimates.
struct PlanCost {
  struct Steps {
    uint64_t count = 0;
    uint64_t cycles = 0;
  };

  /// Those that need any memory. Means are over these.
  uint64_t tilesUsed = 0;
  uint64_t mostTileBytes = 0;
  double meanTileBytes = 0;
  /// The most elements on a tile, over the mean.
  double balance = 1;
  uint64_t bytesWithHost = 0;
  uint64_t bytesBetweenTiles = 0;
  Steps exchanges;
  Steps computeSets;

  uint64_t steps() const { return exchanges.count + computeSets.count; }
  uint64_t cycles() const { return exchanges.cycles + computeSets.cycles; }
};

PlanCost costOf(const TilePlan &plan);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_PLANCOST_H

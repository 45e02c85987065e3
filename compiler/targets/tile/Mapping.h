#ifndef TALLY_COMPILER_TARGETS_TILE_MAPPING_H
#define TALLY_COMPILER_TARGETS_TILE_MAPPING_H

#include "runtime/tile/TilePlan.h"

#include "llvm/Support/Error.h"

namespace mlir::tally {

using ::tally::Interval;
using ::tally::TileMapping;

inline uint64_t sizeOf(Interval interval) {
  return interval.end - interval.begin;
}

/// Cuts `range` evenly into runs of whole grains, of 128 bytes or more.
TileMapping mapGrains(Interval range, unsigned grain, unsigned tiles);

/// Cuts `range` into runs of equally many leaves, but for the last.
TileMapping mapLeaves(Interval range, unsigned tiles);

/// Refuses a user's mapping unless it covers a row once, on these tiles.
llvm::Error checkMapping(const TileMapping &mapping, uint64_t length,
                         unsigned tiles);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_MAPPING_H

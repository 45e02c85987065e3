#ifndef TALLY_COMPILER_TARGETS_TILE_MAPPING_H
#define TALLY_COMPILER_TARGETS_TILE_MAPPING_H

#include "compiler/targets/tile/TiledKernel.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace mlir::tally {

using ::tally::Interval;
using ::tally::TileMapping;

inline uint64_t sizeOf(Interval interval) {
  return interval.end - interval.begin;
}

/// The grains that a row counts as. Even an empty one takes memory and time.
uint64_t countGrains(uint64_t length, unsigned grain);

/// The elements of one row that a tile gets.
struct Share {
  size_t row;
  unsigned tile;
  Interval interval;
};

/// Lays rows end to end over the tiles, with about as many elements on each.
/// Gives every row a share or more, in the order of rows and of tiles.
std::vector<Share> shareOut(const TiledKernel &kernel,
                            llvm::ArrayRef<uint64_t> lengths);

/// Refuses a user's mapping unless it covers a row once, on these tiles.
llvm::Error checkMapping(const TileMapping &mapping, uint64_t length,
                         unsigned tiles);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_MAPPING_H

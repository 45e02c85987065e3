#ifndef TALLY_COMPILER_TARGETS_TILE_ROUND_H
#define TALLY_COMPILER_TARGETS_TILE_ROUND_H

#include "compiler/targets/tile/Mapping.h"
#include "compiler/targets/tile/PlanWriter.h"

namespace mlir::tally {

/// A model's instructions for starting and ending a vertex.
inline constexpr uint64_t vertexOverhead = 20;

/// A range of the rows while it lies on the tiles.
class Round {
public:
  Round(const TiledKernel &kernel, PlanWriter &writer, Interval range);

  /// Loads what the stage reads unless it is there, runs it, and stores what it
  /// writes. Gives the tiles' states, in the order of their elements.
  std::vector<States> sweep(const TiledStage &stage);

  TileMapping getMapping() const;

private:
  /// One tile's part of every row. Each interval starts at a whole grain.
  struct Part {
    unsigned tile;
    std::vector<Interval> intervals;
    std::vector<uint64_t> starts;
    uint64_t elements = 0;
    std::map<std::pair<Binding::Kind, unsigned>, uint64_t> offsets;
  };

  std::vector<Part> layOut(const TileMapping &mapping) const;
  unsigned getElementBytes(Binding row) const;
  Place locate(Part &part, Binding row, size_t interval, uint64_t element = 0);
  void load(const TiledStage &stage);
  void regroup(Binding row);
  States addContiguousVertex(const TiledStage &stage, Part &part);
  States addSpanVertices(const TiledStage &stage, Part &part);

  const TiledKernel &kernel;
  PlanWriter &writer;
  unsigned grain = 1;
  /// Where elements are computed on, and where they arrive if that differs.
  std::vector<Part> parts, arrivals;
  std::vector<unsigned> loaded;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_ROUND_H

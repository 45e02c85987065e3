#ifndef TALLY_COMPILER_TARGETS_TILE_ROUND_H
#define TALLY_COMPILER_TARGETS_TILE_ROUND_H

#include "compiler/targets/tile/Mapping.h"
#include "compiler/targets/tile/Merger.h"

namespace mlir::tally {

/// A row, or an aligned range of its leaves.
struct Slice {
  uint64_t row = 0;
  Interval elements;
  unsigned mix = 0;
  /// The elements in the rows before it.
  uint64_t start = 0;
  /// Whether it is of a whole list, through which the index counts.
  bool isMember = false;
};

/// Slices while they lie on the tiles.
class Round {
public:
  /// With `home`, the slices are of that row or whole list. Otherwise each is a
  /// row, and gets a home on the tile where it starts.
  Round(const TiledKernel &kernel, PlanWriter &writer,
        std::vector<Slice> slices, const Home *home = nullptr);

  llvm::ArrayRef<Home> getHomes() const { return homes; }

  /// Loads what the stage reads unless it is there, runs it, and stores what it
  /// writes. Gives the states of each slice.
  std::vector<Partials> sweep(const TiledStage &stage);

  TileMapping getMapping() const;

private:
  /// One tile's part of one slice. Each interval starts at a whole grain.
  struct Part {
    size_t slice;
    unsigned tile;
    llvm::SmallVector<Interval, 1> intervals = {};
    llvm::SmallVector<uint64_t, 1> starts = {};
    uint64_t elements = 0;
    /// Of each tensor that has memory.
    llvm::SmallVector<std::pair<Binding, uint64_t>, 1> offsets = {};
  };

  void addInterval(Part &part, Interval interval) const;
  std::vector<Part> layOut(const TileMapping &mapping) const;
  const Home &getHome(size_t slice) const;
  unsigned getElementBytes(const Part &part, Binding row) const;
  Place locate(Part &part, Binding row, size_t interval, uint64_t element = 0);
  void load(const TiledStage &stage);
  void regroup(Binding row);
  void store(const TiledStage &stage);

  /// For the fields that all sweeps have. `first` counts from the row's start.
  void addVertex(unsigned codelet, const Part &part, uint64_t instructions,
                 const States &states, uint64_t first,
                 llvm::function_ref<FieldValue(Binding)> wire);
  States addVertices(const TiledStage &stage, Part &part);
  States addSharedVertex(const TiledStage &stage, Part &part);
  States addSpanVertices(const TiledStage &stage, Part &part);
  States addLeafVertices(const TiledStage &stage, Part &part);

  const TiledKernel &kernel;
  PlanWriter &writer;
  std::vector<Slice> slices;
  const Home *sharedHome;
  std::vector<Home> homes;
  /// Where elements are computed on, and where they arrive if that differs.
  std::vector<Part> parts, arrivals;
  std::vector<uint64_t> elementsOfTile;
  std::vector<unsigned> loaded;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_ROUND_H
